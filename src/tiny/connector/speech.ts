/** The adapter's requests to say something in a room. Any of them may be repeated after a crash. */
import * as z from "zod";
import { UserError } from "../../core/errors.ts";
import { KIND, type NostrEvent, nowSeconds } from "../event.ts";
import { type Method, method } from "../methods.ts";
import { promptSchema } from "./card_format.ts";
import { sendFile } from "./files.ts";
import { mentionTags } from "./mentions.ts";
import type { Parts } from "./parts.ts";
import type { Role } from "./posts.ts";
import { roomOf } from "./threads.ts";

/** A typing signal is shown for 30 s, and Hermes asks for one every 2 s. */
const TYPING_SECONDS = 30;
const TYPING_REPEAT_MS = 20_000;

const optional = z.string().nullish();
const inRoom = z.object({
  room: z.string().min(1),
  turn: optional,
  /** This is the last part of the turn's reply. */
  completes_reply: z.boolean().default(false),
});
const posting = inRoom.extend({ call: z.string(), thread: optional, reply_to: optional });

const sendSchema = posting.extend({
  text: z.string(),
  role: z.enum(["final", "draft", "tool", "notice"]),
  mentions: z.array(z.string()).default([]),
  /** Which part of a split text it is, from 0. Readers sort by time, so each gets its own second. */
  part: z.int().min(0).default(0),
});
const fileSchema = posting.extend({
  path: z.string(),
  name: optional,
  type: optional,
  caption: optional,
});
const cardSchema = posting.extend({
  assignee: z.string(),
  seconds: z.number(),
  prompt: promptSchema,
});
const editSchema = inRoom.extend({ id: z.string(), text: z.string(), is_final: z.boolean() });

export function speechMethods(): Record<string, Method<Parts>> {
  const typedAt = new Map<string, number>();
  return {
    send: post(sendSchema, async (parts, { text, role, mentions, part, call, ...place }) => {
      const { kind, tags } = await parts.posts.route(place);
      const draft = { kind, tags: [...tags, ...mentionTags(text, mentions)], content: text };
      return parts.store.transaction(() => {
        const event = parts.posts.add({ ...draft, created_at: nowSeconds() + part }, role, call);
        noteForTurn(parts, place, { id: event.id, role, text });
        return event;
      });
    }),

    send_file: post(fileSchema, async (parts, request) => {
      const { name, tag, link } = await sendFile(parts.relay, request);
      const { kind, tags } = await parts.posts.route(request);
      const caption = request.caption ?? "";
      const draft = {
        kind,
        tags: [...tags, ...mentionTags(caption), tag],
        content: `${caption}\n${link}`.trim(),
      };
      return parts.store.transaction(() => {
        const event = parts.posts.add(draft, "file", request.call);
        noteForTurn(parts, request, { id: event.id, role: "file", text: name });
        return event;
      });
    }),

    open_thread: post(posting.extend({ name: z.string() }), ({ posts }, { room, name, call }) => {
      const draft = { kind: KIND.thread, tags: [["h", room]], content: name.trim() || "Handoff" };
      return posts.add(draft, "notice", call);
    }),

    card: post(
      cardSchema,
      async ({ cards, posts }, request) => cards.open(request, await posts.route(request)),
    ),

    edit: method(editSchema, async (parts, { id, text, is_final, ...place }) => {
      const original = await parts.posts.own(place.room, id);
      const role = is_final && original.role === "draft" ? "final" : original.role;
      const edit = parts.posts.edit(original, text, is_final);
      if (role !== "file") noteForTurn(parts, place, { id, role, text });
      return { ...await receipt(parts, edit), id };
    }),

    delete: method(inRoom.extend({ id: z.string() }), async (parts, { room, id }) => {
      return await receipt(parts, await parts.posts.delete(await parts.posts.own(room, id)));
    }),

    typing: method(inRoom, async ({ outbox }, { room }) => {
      if (Date.now() - (typedAt.get(room) ?? 0) < TYPING_REPEAT_MS) return;
      typedAt.set(room, Date.now());
      const tags = [["h", room], ["expiration", String(nowSeconds() + TYPING_SECONDS)], [
        "status",
        "typing",
      ]];
      await outbox.offer({ kind: KIND.typing, tags, content: "" });
    }),
  };
}

/** A method that makes one new post, however often its call is repeated. */
function post<Schema extends z.ZodType<{ call: string }>>(
  schema: Schema,
  make: (parts: Parts, request: z.output<Schema>) => NostrEvent | Promise<NostrEvent>,
): Method<Parts> {
  return method(schema, async (parts: Parts, request) => {
    return await receipt(parts, parts.posts.madeBy(request.call) ?? await make(parts, request));
  });
}

async function receipt(
  { outbox }: Parts,
  { id }: NostrEvent,
): Promise<{ id: string; is_queued: boolean }> {
  const verdict = await outbox.verdict(id);
  if ("refusal" in verdict) throw new UserError(verdict.refusal);
  return { id, is_queued: verdict.isQueued };
}

function noteForTurn(
  { inbox, tasks }: Parts,
  { turn, room, completes_reply }: z.output<typeof inRoom>,
  posted: { id: string; role: Role; text: string },
): void {
  if (turn && completes_reply) inbox.markAnswered(turn);
  const request = turn ? inbox.get(turn)?.event : undefined;
  if (request?.kind === KIND.taskRequest && roomOf(request) === room) tasks.note(request, posted);
}
