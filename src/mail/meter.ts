/** Shares the day's requests among all processes, and remembers how the server last behaved. */
import { backoffMs } from "../core/backoff.ts";
import { AgentLairClient, AgentLairError } from "./client.ts";
import type { Mailbox } from "./mailbox.ts";
import { isoTime, MINUTE_MS, nextMidnight } from "./time.ts";

/** The share of the requests that only sending may use. */
const SENDING_SHARE = 0.15;
const BACKOFF = { firstMs: MINUTE_MS, longestMs: 60 * MINUTE_MS };

export interface Reading {
  day_ends_at: number;
  requests: number;
  /** When the inbox was last listed. */
  checked_at: number;
  check_after: number;
  send_after: number;
  /** Checks that failed in a row, and why the last one did. */
  failures: number;
  problem: string | null;
  /** A check has kept a turn waiting, and none has been quick since. */
  slow: number;
}

export class Meter {
  constructor(private readonly mailbox: Mailbox) {}

  read(): Reading {
    const { store, address } = this.mailbox;
    const row = store.get<Reading>("SELECT * FROM meters WHERE mailbox = ?", address);
    if (!row) {
      store.run("INSERT OR IGNORE INTO meters (mailbox) VALUES (?)", address);
      return this.read();
    }
    const day_ends_at = nextMidnight();
    return row.day_ends_at === day_ends_at ? row : { ...row, day_ends_at, requests: 0 };
  }

  update(change: (reading: Reading) => Partial<Reading>): void {
    const { store, address } = this.mailbox;
    store.transaction(() => {
      const before = this.read();
      const after = { ...before, ...change(before) };
      store.run(
        `UPDATE meters SET (day_ends_at, requests, checked_at, check_after, send_after, failures,
          problem, slow) = (?, ?, ?, ?, ?, ?, ?, ?) WHERE mailbox = ?`,
        ...[after.day_ends_at, after.requests, after.checked_at, after.check_after],
        ...[after.send_after, after.failures, after.problem, after.slow, address],
      );
    });
  }

  /** Makes one request, counted beforehand so that a crash cannot hide it. */
  async spend<Reply>(
    purpose: "reading" | "sending",
    request: (client: AgentLairClient) => Promise<Reply>,
    signal?: AbortSignal,
  ): Promise<Reply> {
    this.update(({ requests, day_ends_at }) => {
      if (requests < this.#allowance(purpose)) return { requests: requests + 1 };
      throw new AgentLairError(
        `Today's requests for ${purpose} mail are used up until ${isoTime(day_ends_at)}. ` +
          "On a paid account, raise mail_requests_per_day.",
        { kind: "quota", retryAt: day_ends_at },
      );
    });
    try {
      return await request(new AgentLairClient({ ...this.mailbox.settings, signal }));
    } catch (error) {
      if (error instanceof AgentLairError && error.failure.kind === "unreachable") {
        this.update(({ requests }) => ({ requests: Math.max(0, requests - 1) }));
      }
      throw error;
    }
  }

  /** When a turn may next check the server. Bodies that are still to fetch do not wait. */
  nextCheck(hasBacklog: boolean): number {
    const reading = this.read();
    const gap = Math.max(this.mailbox.settings.mail_poll_seconds * 1000, this.#paceMs(reading));
    // A clock that was set back must not stop the checks.
    const paced = hasBacklog || reading.checked_at > Date.now() ? 0 : reading.checked_at + gap;
    return Math.max(paced, reading.check_after);
  }

  /** When somebody who asks for it may next check: at once, until half the allowance is gone. */
  nextCheckOnDemand(): number {
    const reading = this.read();
    if (reading.requests < this.#allowance("reading") / 2) return 0;
    return Math.min(reading.checked_at + this.#paceMs(reading) / 4, reading.day_ends_at);
  }

  noteFailedCheck(error: Error): void {
    const retryAt = error instanceof AgentLairError ? error.failure.retryAt : undefined;
    this.update(({ failures }) => ({
      failures: failures + 1,
      problem: error.message,
      check_after: retryAt ?? Date.now() + backoffMs(failures + 1, BACKOFF),
    }));
  }

  #allowance(purpose: "reading" | "sending"): number {
    const all = this.mailbox.settings.mail_requests_per_day;
    return purpose === "sending" ? all : all - Math.ceil(all * SENDING_SHARE);
  }

  /**
   * Spreads what is left over the rest of the day, at two requests a check (a list and a body).
   * The gap is scaled by the share already used, so that a quiet day's checks can come close together.
   */
  #paceMs({ requests, day_ends_at, checked_at }: Reading): number {
    const allowance = this.#allowance("reading");
    const checksLeft = Math.max(1, (allowance - requests) / 2);
    return (day_ends_at - checked_at) / checksLeft * Math.min(1, requests / allowance);
  }
}
