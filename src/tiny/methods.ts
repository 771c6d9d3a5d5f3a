/** The methods that `rpc` and `call` share. */
import type { Filter } from "nostr-tools/filter";
import * as z from "zod";
import { UserError } from "../core/errors.ts";
import { validate } from "../core/validate.ts";
import { diagnose } from "./diagnose.ts";
import { kindSchema, tagsSchema } from "./event.ts";
import { needsSchema } from "./grant.ts";
import { download, upload } from "./relay/attachments.ts";
import { jsonOf, refusalOf } from "./relay/http.ts";
import type { Relay } from "./relay/relay.ts";

const strings = z.array(z.string());
const count = z.int().min(0);

export const filterSchema = z.looseObject({
  ids: strings.optional(),
  authors: strings.optional(),
  kinds: z.array(kindSchema).optional(),
  since: count.optional(),
  until: count.optional(),
  limit: count.optional(),
}).refine(
  (filter) =>
    Object.keys(filter).every((key) => key[0] !== "#" || strings.safeParse(filter[key]).success),
  "a tag filter takes a list of strings",
).transform((filter) => filter as Filter);

const optionalText = z.string().default("");

const draftSchema = z.object({
  kind: kindSchema,
  content: optionalText,
  tags: tagsSchema.nullish().transform((tags) => tags ?? []),
  created_at: count.nullish().transform((time) => time ?? 0),
});

export type Method<Subject> = (subject: Subject, params: unknown) => unknown;

/** A method whose handler gets its parameters checked against `schema`. */
export function method<Subject, Schema extends z.ZodType>(
  schema: Schema,
  handle: (subject: Subject, params: z.output<Schema>) => unknown,
): Method<Subject> {
  return (subject, params) => handle(subject, parseParams(schema, params));
}

export function parseParams<Schema extends z.ZodType>(
  schema: Schema,
  params: unknown,
): z.output<Schema> {
  return validate(schema, params ?? {}, "invalid params");
}

export function required(name: string, value: string): string {
  if (value === "") throw new UserError(`${name} is required`);
  return value;
}

const METHODS: Record<string, Method<Relay>> = {
  identity: ({ identity }) => ({ pubkey: identity.pubkey }),

  publish: method(z.object({ event: draftSchema }), async (relay, { event: draft }) => {
    const event = relay.identity.sign(draft);
    await relay.publish(event);
    return event;
  }),

  query: method(
    z.object({ filter: z.union([filterSchema, z.array(filterSchema).min(1)]) }),
    async (relay, { filter }) => {
      const events = await relay.query([filter].flat());
      return events.length > 0 ? events : null;
    },
  ),

  upload: method(
    z.object({
      room: optionalText,
      filename: optionalText,
      type: optionalText,
      data: optionalText,
    }),
    (relay, { room, data, ...file }) =>
      upload(relay, { ...file, room: required("room", room), data: decodeBase64(data) }),
  ),

  download: method(z.object({ path: optionalText }), async (relay, { path }) => {
    const { data, type } = await download(relay, required("path", path));
    return { data: data.toString("base64"), type };
  }),

  request: method(
    z.object({ path: optionalText, method: optionalText, body: z.unknown().optional() }),
    async (relay, { path, method, body }) => {
      required("path", path);
      const verb = method.toUpperCase() || "GET";
      if (!/^(GET|HEAD|POST|PUT|PATCH|DELETE)$/.test(verb)) {
        throw new UserError("unknown HTTP method");
      }
      const hasBody = body !== undefined && !["GET", "HEAD"].includes(verb);
      const request = { method: verb };
      const answer =
        await (hasBody ? relay.sendJson(path, body, request) : relay.send(path, request));
      if (!answer.ok) throw refusalOf(answer);
      const json = answer.body.length > 0 ? jsonOf(answer) : null;
      if (json === undefined) throw new UserError("the relay's answer is not JSON");
      return json;
    },
  ),

  diagnose: method(z.object(needsSchema.shape), diagnose),
};

export async function callMethod(relay: Relay, name: string, params: unknown): Promise<unknown> {
  if (!Object.hasOwn(METHODS, name)) throw new UserError(`unknown method ${JSON.stringify(name)}`);
  return await METHODS[name]!(relay, params);
}

function decodeBase64(text: string): Uint8Array<ArrayBuffer> {
  try {
    return Uint8Array.fromBase64(text, { lastChunkHandling: "strict" });
  } catch {
    throw new UserError("invalid attachment data: it must be standard, padded base64");
  }
}
