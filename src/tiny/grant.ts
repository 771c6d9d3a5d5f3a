/** What a relay says that this key may do. */
import * as z from "zod";
import { valueAt } from "../core/settings.ts";
import { kindSchema } from "./event.ts";
import { type HttpAnswer, type HttpRequest, jsonOf } from "./relay/http.ts";
import { MANAGEMENT_PATH, type Relay } from "./relay/relay.ts";

/** The rooms and kinds that a caller wants to write to. */
export const needsSchema = z.strictObject({
  rooms: z.array(z.string()).max(256).optional().describe("Ids of rooms that you need to post in"),
  kinds: z.array(kindSchema).max(256).optional().describe("Event kinds that you need to publish"),
});

export type Needs = z.output<typeof needsSchema>;

const listOf = <Item extends z.ZodType>(item: Item) =>
  z.array(item).nullish().transform((items) => items ?? []);

const standingSchema = z.object({
  member: z.boolean().default(false),
  role: z.string().default(""),
  grant: z.unknown().default(null),
  state: z.string().default("none").transform((state) => state || "none"),
  enforced: z.boolean().default(false),
  allows: z.unknown().optional(),
  rate: z.number().nullish(),
  expires: z.number().nullish(),
  missing: z.object({ rooms: listOf(z.string()), kinds: listOf(z.number()) }).nullish(),
});

export type Standing = z.output<typeof standingSchema>;

export const NO_STANDING: Standing = standingSchema.parse({});

export async function browseGrant(
  relay: Relay,
  { rooms, kinds }: Needs,
  request: HttpRequest = {},
): Promise<{ answer: HttpAnswer; standing?: Standing }> {
  const asked = { ...rooms?.length ? { rooms } : {}, ...kinds?.length ? { kinds } : {} };
  const call = { method: "browsegrant", params: [asked] };
  const answer = await relay.sendJson(MANAGEMENT_PATH, call, request);
  const result = answer.ok ? valueAt(jsonOf(answer), "result") : undefined;
  return { answer, standing: standingSchema.safeParse(result).data };
}
