/** Events are signed once, stored, and then sent until the relay has taken or refused them. */
import { backoffMs } from "../../core/backoff.ts";
import { messageOf } from "../../core/errors.ts";
import type { Store } from "../../core/store.ts";
import { type Draft, KIND, type NostrEvent, nowSeconds } from "../event.ts";
import { browseGrant } from "../grant.ts";
import { isTransient, RefusalError } from "../relay/errors.ts";
import type { Relay } from "../relay/relay.ts";
import { Pacer } from "./pacer.ts";
import { roomOf } from "./threads.ts";

const RETRY = { firstMs: 1000, longestMs: 30_000 };
const POLL_MS = 250;
/** Hermes gives a card 15 s to be sent. */
const VERDICT_WAIT_MS = 5000;
const GRANT_TIMEOUT_MS = 3000;
const KEEP_SECONDS = 7 * 86_400;
const ENDING_ATTEMPTS = 3;

export interface Queueing {
  /** Minor events wait while the rate is nearly spent, and essential ones then overtake them. */
  isEssential: boolean;
  /** A waiting event with the same topic is out of date, and is dropped. */
  topic?: string;
}

/** `isQueued` means that the relay has not taken the event yet, and that it will be sent again. */
export type Verdict = { isQueued: boolean } | { refusal: string };

export class Outbox {
  readonly #pacer = new Pacer();
  /** When each room that had a failure may be tried again. The others do not wait for it. */
  readonly #retryAt = new Map<string, number>();
  readonly #waiters = new Map<string, (verdict: Verdict) => void>();
  #rateKnown: Promise<unknown> = Promise.resolve();
  #timer?: ReturnType<typeof setTimeout>;
  #isSending = false;

  constructor(
    private readonly store: Store,
    private readonly relay: Relay,
    private readonly log: (line: string) => void,
  ) {}

  /** Asks the relay for the grant's rate, and tries whatever is waiting. */
  resume(): void {
    this.#retryAt.clear();
    // If the relay does not say, the first refusal will.
    this.#rateKnown = browseGrant(this.relay, {}, { timeoutMs: GRANT_TIMEOUT_MS }).then(
      ({ standing }) =>
        standing && (this.#pacer.rate = standing.enforced && standing.rate || Infinity),
      () => {},
    );
    this.#wake();
  }

  /** Stores the event in the caller's transaction, if there is one. */
  add(event: NostrEvent, { isEssential, topic }: Queueing): void {
    this.store.run(
      `INSERT OR REPLACE INTO outbox (id, event, room, created_at, is_essential, topic)
       VALUES (?, ?, ?, ?, ?, ?)`,
      ...[event.id, JSON.stringify(event), roomOf(event), event.created_at],
      ...[Number(isEssential), topic ?? null],
    );
    this.#wake();
  }

  promote(id: string): void {
    this.store.run("UPDATE outbox SET is_essential = 1 WHERE id = ?", id);
  }

  /** Drops the waiting event of a topic. True if there was one that the relay cannot have seen. */
  withdraw(topic: string): boolean {
    const sql = "DELETE FROM outbox WHERE topic = ? RETURNING attempts";
    return this.store.get<{ attempts: number }>(sql, topic)?.attempts === 0;
  }

  /** Waits briefly for what becomes of an event that was just added. */
  verdict(id: string): Promise<Verdict> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => settle({ isQueued: true }), VERDICT_WAIT_MS);
      const settle = (verdict: Verdict) => {
        clearTimeout(timer);
        this.#waiters.delete(id);
        resolve(verdict);
      };
      this.#waiters.set(id, settle);
      this.#wake();
    });
  }

  /** Publishes a passing signal such as typing, but only if that takes nothing from the rest. */
  async offer(draft: Draft): Promise<void> {
    await this.#rateKnown;
    if (this.#next() || !this.#pacer.allows("typing")) return;
    this.#pacer.spend();
    await this.relay.publish(this.relay.identity.sign(draft))
      .catch((error) => this.#pacer.learnFrom(messageOf(error)));
  }

  #wake(delayMs = 0): void {
    if (this.#isSending) return;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#sendAll(), delayMs);
  }

  async #sendAll(): Promise<void> {
    this.#isSending = true;
    await this.#rateKnown;
    for (let row; (row = this.#next());) await this.#send(JSON.parse(row.event), row.attempts + 1);
    this.#isSending = false;
    for (const settle of this.#waiters.values()) settle({ isQueued: true });
    if (this.store.get("SELECT 1 FROM outbox LIMIT 1")) this.#wake(POLL_MS);
  }

  #next(): { event: string; attempts: number } | undefined {
    if (!this.#pacer.allows("essential")) return undefined;
    const held = [...this.#retryAt].filter(([, time]) => time > Date.now()).map(([room]) => room);
    // An edit that is dated ahead waits for its second, so a stream's dates keep to the clock.
    const minorUpTo = this.#pacer.allows("minor") ? nowSeconds() : 0;
    return this.store.get(
      `SELECT event, attempts FROM outbox WHERE room NOT IN (SELECT value FROM json_each(?))
       AND (is_essential OR created_at <= ?) ORDER BY seq LIMIT 1`,
      ...[JSON.stringify(held), minorUpTo],
    );
  }

  async #send(event: NostrEvent, attempt: number): Promise<void> {
    const room = roomOf(event);
    let verdict: Verdict = { isQueued: false };
    this.store.run("UPDATE outbox SET attempts = ? WHERE id = ?", attempt, event.id);
    this.#pacer.spend();
    try {
      await this.relay.publish(event);
    } catch (error) {
      const reason = error instanceof RefusalError ? error.reason : messageOf(error);
      if (this.#pacer.learnFrom(reason)) return;
      if (isWorthRetrying(event, error, attempt)) {
        if (attempt === 1) {
          this.log(`a kind ${event.kind} event for room ${room} must wait: ${reason}`);
        }
        this.#retryAt.set(room, Date.now() + backoffMs(attempt, RETRY));
        return;
      }
      this.log(`gave up on a kind ${event.kind} event for room ${room}: ${reason}`);
      verdict = { refusal: reason };
    }
    this.store.run("DELETE FROM outbox WHERE id = ?", event.id);
    this.#waiters.get(event.id)?.(verdict);
  }
}

function isWorthRetrying(
  { kind, created_at }: NostrEvent,
  error: unknown,
  attempt: number,
): boolean {
  if (created_at < nowSeconds() - KEEP_SECONDS) return false;
  // An operator resumes a grant, and mends a clock, without meaning to lose anything.
  if (isTransient(error) || /grant is paused|token expired/.test(messageOf(error))) return true;
  return (kind === KIND.taskResult || kind === KIND.taskError) && attempt < ENDING_ATTEMPTS;
}
