/** Outgoing mail on disk. A message is stored before the first attempt to send it. */
import type { Mailbox } from "./mailbox.ts";
import { DAY_MS } from "./time.ts";

const KEEP_MS = 30 * DAY_MS;

/** `queued` waits for a turn to complete, and `waiting` for its time. The others are final. */
export type Status =
  | "queued"
  | "waiting"
  | "sent"
  | "held"
  | "undelivered"
  | "unknown"
  | "failed"
  | "cancelled";

export interface Letter {
  /** Bare addresses, joined by commas. */
  recipients: string;
  subject: string;
  text: string;
  in_reply_to: string | null;
  /** The two ways in which a thread is recognized: its first id, and its people and subject. */
  thread: string | null;
  topic: string;
}

export interface Progress {
  status: Status;
  /** The turn whose completion it waits for. Without one, any turn's will do. */
  turn: string | null;
  due_at: number;
  /** Set at the first attempt. */
  expires_at: number | null;
  failures: number;
  /** An attempt had no answer, so it may have gone out. */
  maybe_sent: number;
  /** The model knows how it ended. */
  reported: number;
  server_id: string | null;
  sent_at: string | null;
  /** Why it has not been sent. */
  detail: string | null;
}

export interface Outgoing extends Letter, Progress {
  number: number;
  client_id: string;
  created_at: number;
}

const UNSENT = "'queued', 'waiting'";
const GONE_WRONG = "'held', 'undelivered', 'unknown', 'failed'";
const NEVER_LEFT = "'failed', 'cancelled'";

/** In these queries, `+column` keeps SQLite from picking that column's index over a better one. */
export class Outbox {
  constructor(private readonly mailbox: Mailbox) {}

  add(letter: Letter): Outgoing {
    const { store, address } = this.mailbox;
    store.run(
      `DELETE FROM outbox WHERE created_at < ? AND status NOT IN (${UNSENT})`,
      Date.now() - KEEP_MS,
    );
    return store.get<Outgoing>(
      `INSERT INTO outbox (mailbox, client_id, created_at, recipients, subject, text, in_reply_to,
        thread, topic, status) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 'queued') RETURNING *`,
      ...[address, crypto.randomUUID(), Date.now(), letter.recipients, letter.subject],
      ...[letter.text, letter.in_reply_to, letter.thread, letter.topic],
    )!;
  }

  update(number: number, change: Partial<Progress>): void {
    const columns = Object.keys(change).map((column) => `${column} = ?`).join(", ");
    const sql = `UPDATE outbox SET ${columns} WHERE number = ?`;
    this.mailbox.store.run(sql, ...Object.values(change), number);
  }

  withNumber(number: number): Outgoing | undefined {
    return this.#select("number = ?", number)[0];
  }

  /** The same letter, if it is still on its way. */
  unsentTwin({ topic, subject, text, in_reply_to }: Letter): Outgoing | undefined {
    const same = "topic = ? AND subject = ? AND text = ? AND +in_reply_to IS ?";
    return this.#select(`${same} AND status IN (${UNSENT})`, topic, subject, text, in_reply_to)[0];
  }

  /** How many messages of a letter's thread were written in the last day. */
  countInThread({ thread, topic }: Letter): number {
    const recent = `(thread = ? OR topic = ?) AND +created_at > ?
      AND status NOT IN (${NEVER_LEFT})`;
    return this.#count(`+mailbox = ? AND ${recent}`, thread, topic, Date.now() - DAY_MS);
  }

  hasReplyTo(messageId: string): boolean {
    const reply = `in_reply_to = ? AND status NOT IN (${NEVER_LEFT})`;
    return this.#count(`+mailbox = ? AND ${reply}`, messageId) > 0;
  }

  countUnsent(): number {
    return this.#count(`mailbox = ? AND status IN (${UNSENT})`);
  }

  /** How many were queued by turns that did not complete. */
  countLeftBehind(): number {
    return this.#count("mailbox = ? AND status = 'queued' AND turn IS NULL");
  }

  /** Lets go what `turn` queued; with null, what unfinished turns left behind. */
  release(turn: string | null): void {
    this.mailbox.store.run(
      `UPDATE outbox SET status = 'waiting', turn = NULL
        WHERE mailbox = ? AND status = 'queued' AND turn IS ?`,
      ...[this.mailbox.address, turn],
    );
  }

  /** The waiting message whose time comes first. */
  next(): Outgoing | undefined {
    return this.#select("status = 'waiting' ORDER BY due_at, number LIMIT 1")[0];
  }

  unreported(limit: number): Outgoing[] {
    return this.#select(
      `status IN (${GONE_WRONG}) AND reported = 0 ORDER BY number LIMIT ?`,
      limit,
    );
  }

  newest(limit: number, { all }: { all: boolean }): Outgoing[] {
    const which = all ? "true" : `status IN (${UNSENT}, ${GONE_WRONG})`;
    return this.#select(`${which} ORDER BY number DESC LIMIT ?`, limit);
  }

  #select(clauses: string, ...values: (string | number | null)[]): Outgoing[] {
    const sql = `SELECT * FROM outbox WHERE mailbox = ? AND ${clauses}`;
    return this.mailbox.store.all<Outgoing>(sql, this.mailbox.address, ...values);
  }

  #count(where: string, ...values: (string | number | null)[]): number {
    const sql = `SELECT count(*) AS found FROM outbox WHERE ${where}`;
    return this.mailbox.store.get<{ found: number }>(sql, this.mailbox.address, ...values)!.found;
  }
}
