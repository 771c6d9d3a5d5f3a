/** AgentLair's replies. They differ between its revisions, so only what we rely on is demanded. */
import * as z from "zod";

/** A message as the server has it. Every text in it is the sender's, and is not redacted. */
export interface Message {
  /** The sender's Message-ID. Pass it as `inReplyTo` to answer in the same thread. */
  messageId: string;
  /** The whole header, name included. Nothing proves it true. */
  from: string;
  subject: string;
  /** The first 120 characters of the body. */
  snippet: string;
  receivedAt?: string;
  read: boolean;
  archived: boolean;
  /** The body is end-to-end encrypted, and is left out. */
  encrypted: boolean;
  /** Present once the message has been read. */
  body?: string;
  /** The id of the earliest message of its thread that the server names. */
  threadId?: string;
}

/** What became of a message that the server took. Only `sent` means that it went to everybody. */
export type SendResult =
  | { status: "sent"; id: string; sentAt?: string }
  | { status: "undelivered"; id: string; undelivered: { address: string; error?: string }[] }
  | { status: "held"; id?: string; reason: "approval" | "no_provider" };

const text = z.string().optional().catch(undefined);
const flag = z.coerce.boolean().default(false);

export const message: z.ZodType<Message> = z.object({
  message_id: z.string().min(1),
  from: text,
  subject: text,
  snippet: text,
  received_at: text,
  read: flag,
  archived: flag,
  e2e_encrypted: flag,
  ciphertext: text,
  text,
  body: text,
  html: text,
  thread_id: text,
  references: z.union([z.string(), z.array(z.string())]).optional().catch(undefined),
}).transform((raw) => {
  const encrypted = raw.e2e_encrypted || Boolean(raw.ciphertext);
  return {
    messageId: raw.message_id,
    from: raw.from ?? "",
    subject: raw.subject ?? "",
    snippet: encrypted ? "" : raw.snippet ?? "",
    receivedAt: raw.received_at,
    read: raw.read,
    archived: raw.archived,
    encrypted,
    body: encrypted ? undefined : raw.text || raw.body || (raw.html ?? raw.body),
    threadId: [raw.references ?? []].flat().join(" ").match(/[^\s,]+/)?.[0] ?? raw.thread_id,
  };
});

export interface Listing {
  /** Newest first. */
  messages: Message[];
  /** There are older messages, which the server has no way to list. */
  hasMore: boolean;
}

export const listing: z.ZodType<Listing> = z.object({
  // One malformed entry must not hide the others.
  messages: z.array(message.nullable().catch(null)),
  has_more: flag,
}).transform((raw) => ({
  messages: raw.messages.filter((entry) => entry !== null),
  hasMore: raw.has_more,
}));

const recipient = z.object({ address: z.string(), delivered: z.boolean(), error: text });

export const sendResult: z.ZodType<SendResult> = z.union([
  z.object({
    status: z.literal("sent"),
    id: z.string(),
    sent_at: text,
    internal_recipients: z.array(recipient).nullish(),
  }).transform(({ id, sent_at, internal_recipients }): SendResult => {
    const undelivered = (internal_recipients ?? []).filter(({ delivered }) => !delivered)
      .map(({ address, error }) => ({ address, error }));
    return undelivered.length > 0
      ? { status: "undelivered", id, undelivered }
      : { status: "sent", id, sentAt: sent_at };
  }),
  z.object({ status: z.literal("queued_for_approval"), draft_id: text })
    .transform(({ draft_id }): SendResult => ({
      status: "held",
      id: draft_id,
      reason: "approval",
    })),
  z.object({ status: z.literal("queued"), id: text })
    .transform(({ id }): SendResult => ({ status: "held", id, reason: "no_provider" })),
]);

export const updated = z.object({ updated: z.literal(true) });
export const deleted = z.object({ deleted: z.literal(true) });
