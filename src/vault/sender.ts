/** Empties one lane of the outbox. One process at a time does so, which keeps the order. */
import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs } from "../core/backoff.ts";
import { unlessAborted } from "../core/deadline.ts";
import { messageOf, UserError } from "../core/errors.ts";
import { tryLease } from "../core/lease.ts";
import { VaultRefusal, VaultUnavailable } from "./errors.ts";
import type { Job, Outcome } from "./jobs.ts";
import type { Entry, Lane, Outbox } from "./outbox.ts";

const BACKOFF = { firstMs: 1000, longestMs: 60_000 };
const JOB_MS = 20_000;
const LEASE_POLL_MS = 50;
/** A job that keeps crashing the server is set aside, or it would hold up all the others. */
const MAX_CRASHES = 10;

export interface SenderOptions {
  outbox: Outbox;
  lane: Lane;
  leasePath: string;
  send(job: Job, signal: AbortSignal): Promise<Outcome>;
}

export class Sender {
  #round?: Promise<string | undefined>;
  #willRetry = false;
  #failures = 0;

  constructor(private readonly options: SenderOptions) {}

  /** Sends what waits, and says what stopped it, if anything did. It never rejects. */
  drain(): Promise<string | undefined> {
    return this.#round ??= this.#sendAll().then(() => undefined, messageOf).then((obstacle) => {
      this.#round = undefined;
      if (obstacle === undefined) this.#failures = 0;
      else this.#retryLater();
      return obstacle;
    });
  }

  /** What came of a job, or `queued` when it must go on waiting. */
  async outcomeOf(id: number, signal: AbortSignal): Promise<Outcome> {
    for (;;) {
      const obstacle = await unlessAborted(this.drain(), signal);
      const outcome = this.options.outbox.collect(id);
      if (outcome) return outcome;
      if (obstacle === undefined && !signal.aborted) continue;
      const cause = obstacle ?? "The Vault has not answered yet.";
      return { status: "queued", detail: `${cause} This waits on disk and will be sent later.` };
    }
  }

  #retryLater(): void {
    if (this.#willRetry) return;
    this.#willRetry = true;
    const timer = setTimeout(() => {
      this.#willRetry = false;
      this.drain();
    }, backoffMs(++this.#failures, BACKOFF));
    Deno.unrefTimer(Number(timer));
  }

  async #sendAll(): Promise<void> {
    const { outbox, lane, leasePath } = this.options;
    while (outbox.next(lane)) {
      using lease = tryLease(leasePath);
      const entry = lease && outbox.next(lane);
      if (entry) outbox.settle(entry, await this.#send(entry));
      else if (!lease) await sleep(LEASE_POLL_MS);
    }
  }

  async #send({ id, job }: Entry): Promise<Outcome> {
    const { outbox, send } = this.options;
    try {
      return await send(job, AbortSignal.timeout(JOB_MS));
    } catch (error) {
      const isHopeless = error instanceof VaultUnavailable
        ? error.httpStatus === 500 && outbox.countCrash(id) >= MAX_CRASHES
        : error instanceof VaultRefusal || !(error instanceof UserError);
      if (!isHopeless) throw error;
      return { status: "refused", detail: messageOf(error) };
    }
  }
}
