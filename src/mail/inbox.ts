/** Received mail on disk. Whether the model has seen a message is recorded here, and only here. */
import { createHash } from "node:crypto";
import { REDACTED } from "../core/redact.ts";
import { addressOf, bareId, domainOf } from "./addresses.ts";
import type { Message } from "./client.ts";
import type { Mailbox } from "./mailbox.ts";
import { clean, cleanLine, cut } from "./text.ts";
import { DAY_MS } from "./time.ts";

export const MAX_BODY_CHARS = 500_000;
const MAX_ID_CHARS = 998;
/** Well over the server's 30 days, so that nothing forgotten here is still listed there. */
const KEEP_MS = 90 * DAY_MS;

/** What `body` holds: all of it, its start (`cut`), or for the stated reason only a snippet. */
export type Content =
  | "whole"
  | "cut"
  | "pending"
  | "encrypted"
  | "out_of_reach"
  | "duplicate_id"
  | "fetch_failed";

export interface Mail {
  number: number;
  fingerprint: string;
  /** As the server has it, for requests and replies. Unlike the other texts it is not cleaned. */
  message_id: string;
  thread: string;
  sender: string;
  subject: string;
  received_at: number;
  content: Content;
  body: string;
  /** Failed attempts to fetch the body. */
  failures: number;
  /** It was the oldest that the server could list, and there were more. */
  follows_gap: number;
  /** It was read on demand. */
  opened: number;
  /** A turn that showed it completed, or it had been read elsewhere before we met it. */
  settled: number;
}

/** ?1 is the mailbox, and ?2 the list of senders. A change to the list applies to stored mail too. */
const ALLOWED = `mailbox = ?1 AND (?2 IS NULL
  OR sender_address IN (SELECT value FROM json_each(?2))
  OR sender_domain IN (SELECT value FROM json_each(?2)))`;
const WAITING = `${ALLOWED} AND settled = 0 AND turn IS NULL`;

/** Tells apart messages that share a Message-ID. */
export function fingerprint({ messageId, from, receivedAt }: Message): string {
  const identity = JSON.stringify([bareId(messageId), from, receivedAt]);
  return createHash("sha256").update(identity).digest("base64url").slice(0, 22);
}

export class Inbox {
  constructor(private readonly mailbox: Mailbox) {}

  /** Records a message's headers unless they are known, and returns its record. */
  note(message: Message, { followsGap = false } = {}): Mail {
    const { store, address, settings: { apiKey } } = this.mailbox;
    const key = [address, fingerprint(message)];
    const known = store.get<Mail>(
      "SELECT * FROM inbox WHERE mailbox = ? AND fingerprint = ?",
      ...key,
    );
    if (known) return known;

    const id = this.#storable(message.messageId);
    const sender = addressOf(message.from)?.replaceAll(apiKey.toLowerCase(), REDACTED) ?? "";
    return store.get<Mail>(
      `INSERT INTO inbox (mailbox, fingerprint, message_id, bare_id, thread, sender, sender_address,
        sender_domain, subject, body, received_at, noted_at, content, follows_gap, settled)
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING *`,
      ...[...key, id, bareId(id), bareId(id), cleanLine(message.from, apiKey), sender],
      ...[domainOf(sender), cleanLine(message.subject, apiKey), cleanLine(message.snippet, apiKey)],
      ...[Date.parse(message.receivedAt ?? "") || Date.now(), Date.now()],
      message.encrypted ? "encrypted" : "pending",
      ...[Number(followsGap), Number(message.read || message.archived)],
    )!;
  }

  storeBody({ number, thread }: Mail, message: Message): void {
    if (message.encrypted) return this.setContent(number, "encrypted");
    // Cleaned with a margin, so that the cut cannot leave half a key behind.
    const raw = message.body ?? "";
    const body = clean(cut(raw, 2 * MAX_BODY_CHARS), this.mailbox.settings.apiKey);
    const isCut = body.length > MAX_BODY_CHARS || raw.length > 2 * MAX_BODY_CHARS;
    const parent = message.threadId && bareId(this.#storable(message.threadId));
    this.mailbox.store.run(
      "UPDATE inbox SET body = ?, content = ?, thread = ? WHERE number = ?",
      ...[cut(body, MAX_BODY_CHARS), isCut ? "cut" : "whole"],
      ...[parent ? this.withId(parent)?.thread ?? parent : thread, number],
    );
  }

  /** Says why there is no body. It never displaces one that another process has just stored. */
  setContent(number: number, content: Content, newFailures = 0): void {
    this.mailbox.store.run(
      `UPDATE inbox SET content = ?, failures = failures + ?
        WHERE number = ? AND content NOT IN ('whole', 'cut')`,
      ...[content, newFailures, number],
    );
  }

  withNumber(number: number): Mail | undefined {
    return this.#select("AND number = ?3", number)[0];
  }

  /** The newest message with this Message-ID. */
  withId(messageId: string): Mail | undefined {
    return this.#select("AND bare_id = ?3 ORDER BY received_at DESC LIMIT 1", bareId(messageId))[0];
  }

  newest(limit: number, offset: number, unreadOnly: boolean): Mail[] {
    const unread = unreadOnly ? "AND settled = 0 AND opened = 0" : "";
    const order = "ORDER BY received_at DESC, number DESC LIMIT ?3 OFFSET ?4";
    return this.#select(`${unread} ${order}`, limit, offset);
  }

  /** Unsettled mail whose body is still to fetch: the untried first, then the oldest. */
  pending(): Mail[] {
    return this.mailbox.store.all<Mail>(
      `SELECT * FROM inbox INDEXED BY inbox_pending
        WHERE ${ALLOWED} AND content = 'pending' AND settled = 0
        ORDER BY failures, received_at, number`,
      ...this.#scope(),
    );
  }

  /** The oldest messages that a turn could show. */
  ready(limit: number): Mail[] {
    return this.mailbox.store.all<Mail>(
      `SELECT * FROM inbox INDEXED BY inbox_waiting
        WHERE ${WAITING} AND content != 'pending' ORDER BY received_at, number LIMIT ?3`,
      ...[...this.#scope(), limit],
    );
  }

  /** How many unsettled messages no turn holds, and how many more the list of senders keeps out. */
  tally(): { waiting: number; withheld: number } {
    return this.mailbox.store.get(
      `SELECT waiting, total - waiting AS withheld FROM (
        SELECT count(*) AS total, count(*) FILTER (WHERE ${ALLOWED}) AS waiting
        FROM inbox INDEXED BY inbox_waiting WHERE mailbox = ?1 AND settled = 0 AND turn IS NULL)`,
      ...this.#scope(),
    )!;
  }

  /** Keeps messages from every other turn until this one ends. */
  claim(numbers: number[], turn: string): void {
    this.mailbox.store.run(
      `UPDATE inbox SET turn = ? WHERE number IN (SELECT value FROM json_each(?))
        AND settled = 0 AND turn IS NULL`,
      ...[turn, JSON.stringify(numbers)],
    );
  }

  /** Settles what a turn holds, and what it was `shown`, whose claim a crash may have ended. */
  settle(turn: string, shown: number[]): void {
    this.mailbox.store.run(
      `UPDATE inbox SET settled = 1, turn = NULL
        WHERE turn = ? OR number IN (SELECT value FROM json_each(?))`,
      ...[turn, JSON.stringify(shown)],
    );
  }

  markOpened(number: number): void {
    this.mailbox.store.run("UPDATE inbox SET opened = 1 WHERE number = ?", number);
  }

  /** Mail that nobody has seen stays, unless its body never came and has expired on the server. */
  prune(): void {
    this.mailbox.store.run(
      "DELETE FROM inbox WHERE noted_at < ? AND (settled OR opened OR content = 'pending')",
      Date.now() - KEEP_MS,
    );
  }

  #storable(id: string): string {
    return cut(id.replaceAll(this.mailbox.settings.apiKey, REDACTED).toWellFormed(), MAX_ID_CHARS);
  }

  #select(clauses: string, ...values: (string | number)[]): Mail[] {
    const sql = `SELECT * FROM inbox WHERE ${ALLOWED} ${clauses}`;
    return this.mailbox.store.all<Mail>(sql, ...this.#scope(), ...values);
  }

  #scope(): [string, string | null] {
    const { address, mail_allow_senders: senders } = this.mailbox.settings;
    return [address, senders ? JSON.stringify(senders) : null];
  }
}
