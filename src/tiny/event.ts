/** Nostr events (NIP-01), and the kinds that rooms use. */
import * as z from "zod";

export const KIND = {
  deletion: 5,
  message: 9,
  thread: 11,
  threadReply: 12,
  answer: 1111,
  roomDeletion: 9005,
  typing: 20002,
  socketAuth: 22242,
  blobAuth: 24242,
  httpAuth: 27235,
  edit: 40003,
  taskRequest: 43001,
  taskAccepted: 43002,
  taskProgress: 43003,
  taskResult: 43004,
  taskCancel: 43005,
  taskError: 43006,
} as const;

export const HEX_64 = /^[0-9a-f]{64}$/;

export const kindSchema = z.int().min(0).max(65_535);
export const tagsSchema = z.array(z.array(z.string()));

export const eventSchema = z.object({
  id: z.string().regex(HEX_64),
  pubkey: z.string().regex(HEX_64),
  created_at: z.int().min(0),
  kind: kindSchema,
  tags: tagsSchema,
  content: z.string(),
  sig: z.string().regex(/^[0-9a-f]{128}$/),
});

export type NostrEvent = z.output<typeof eventSchema>;

/** An event before it is signed. Without a time, or with 0, it is dated now. */
export type Draft = Pick<NostrEvent, "kind" | "tags" | "content"> & { created_at?: number };

export function nowSeconds(): number {
  return Math.floor(Date.now() / 1000);
}

/** The value of the first tag called `name`. */
export function tagValue({ tags }: Pick<Draft, "tags">, name: string): string | undefined {
  return tags.find((tag) => tag[0] === name)?.[1];
}

export function tagValues({ tags }: Pick<Draft, "tags">, name: string): string[] {
  return tags.filter((tag) => tag[0] === name).map((tag) => tag[1] ?? "");
}
