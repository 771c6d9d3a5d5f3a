/** Messages whose turns have not finished. Each lane gives them out one at a time, in order. */
import type { Store } from "../../core/store.ts";
import type { NostrEvent } from "../event.ts";
import { conversationOf } from "./threads.ts";

export interface Entry {
  event: NostrEvent;
  /** It is meant for the turn now running, so it has a lane of its own beside that turn's. */
  isUrgent: boolean;
  isRunning: boolean;
  refusals: number;
  /** How many gateways have died with it. */
  crashes: number;
}

interface Row {
  event: string;
  is_urgent: number;
  gateway: string | null;
  refusals: number;
  crashes: number;
}

export class Inbox {
  constructor(private readonly store: Store, private readonly gateway: string) {}

  add(event: NostrEvent, isUrgent = false): void {
    this.store.run(
      `INSERT OR IGNORE INTO inbox (id, event, kind, lane, is_urgent, is_head)
       VALUES (?1, ?2, ?3, ?4, ?5, NOT EXISTS (SELECT 1 FROM inbox WHERE lane = ?4))`,
      ...[event.id, JSON.stringify(event), event.kind],
      ...[conversationOf(event) + (isUrgent ? "!" : ""), Number(isUrgent)],
    );
  }

  get(id: string): Entry | undefined {
    return this.#select("id = ?", id)[0];
  }

  /** What is running in the conversation of `event`, or will run next. */
  headOf(event: NostrEvent): Entry | undefined {
    return this.#select("lane = ? ORDER BY seq LIMIT 1", conversationOf(event))[0];
  }

  /** Newest first. */
  tasks(): Entry[] {
    return this.#select("kind = 43001 ORDER BY seq DESC");
  }

  /** Marks what is due as running, until `maxRunning` are. Urgent entries do not wait for room. */
  claim(maxRunning: number): Entry[] {
    const { store } = this;
    return store.transaction(() => {
      const { running } = store.get<{ running: number }>(
        "SELECT count(*) AS running FROM inbox WHERE gateway IS NOT NULL",
      )!;
      const claimed = this.#select(
        "is_head AND gateway IS NULL AND due_at <= ? ORDER BY is_urgent DESC, seq LIMIT ?",
        ...[Date.now(), maxRunning],
      ).filter((entry, index) => entry.isUrgent || running + index < maxRunning);
      for (const { event } of claimed) {
        store.run("UPDATE inbox SET gateway = ? WHERE id = ?", this.gateway, event.id);
      }
      return claimed;
    });
  }

  /** Puts an entry back, still at the head of its lane. */
  postpone(id: string, delayMs: number, { wasRefused = false } = {}): void {
    this.store.run(
      "UPDATE inbox SET gateway = NULL, due_at = ?, refusals = refusals + ? WHERE id = ?",
      ...[Date.now() + delayMs, Number(wasRefused), id],
    );
  }

  /** The whole of its reply is in the outbox, so nothing would be gained by running it again. */
  markAnswered(id: string): void {
    this.store.run("UPDATE inbox SET is_answered = 1 WHERE id = ?", id);
  }

  /** Answered entries whose gateway died before it could report their end. */
  answeredBeforeCrash(): Entry[] {
    return this.#select("gateway IS NOT NULL AND gateway != ? AND is_answered", this.gateway);
  }

  /** Puts back every running entry except those that the gateway says it still has. */
  recover(stillRunning: string[]): void {
    this.store.run(
      `UPDATE inbox SET crashes = crashes + (gateway != ?), gateway = NULL
       WHERE gateway IS NOT NULL AND id NOT IN (SELECT value FROM json_each(?))`,
      ...[this.gateway, JSON.stringify(stillRunning)],
    );
  }

  remove(id: string): void {
    const { store } = this;
    store.transaction(() => {
      const row = store.get<{ lane: string }>("DELETE FROM inbox WHERE id = ? RETURNING lane", id);
      if (!row) return;
      store.run(
        "UPDATE inbox SET is_head = 1 WHERE seq = (SELECT min(seq) FROM inbox WHERE lane = ?)",
        row.lane,
      );
    });
  }

  #select(condition: string, ...values: (string | number)[]): Entry[] {
    return this.store.all<Row>(`SELECT * FROM inbox WHERE ${condition}`, ...values).map((row) => ({
      event: JSON.parse(row.event),
      isUrgent: row.is_urgent === 1,
      isRunning: row.gateway !== null,
      refusals: row.refusals,
      crashes: row.crashes,
    }));
  }
}
