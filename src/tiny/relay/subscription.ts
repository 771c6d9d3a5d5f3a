/** A subscription that outlives its connections, and delivers each event once. */
import type { Filter } from "nostr-tools/filter";
import { backoffMs } from "../../core/backoff.ts";
import { type NostrEvent, nowSeconds } from "../event.ts";
import { isRoutineClose, readHistory, readPage } from "./history.ts";
import type { RelaySocket } from "./socket.ts";

/** A catch-up starts this long before the newest event, for authors whose clocks are slow. */
export const OVERLAP_SECONDS = 300;

const RECONNECT = { firstMs: 250, longestMs: 30_000 };
/** Too short to notice, but a relay that closes every request cannot make us spin. */
const ROUTINE_PAUSE_MS = 20;
const SWEEP_EVERY_EVENTS = 1000;

export interface Subscriber {
  /** The relay has accepted the subscription. Called again after each interruption. */
  live(): void;
  /** A whole catch-up, oldest first, or one new event. If this throws, they are fetched again. */
  events(events: NostrEvent[]): void;
  /** The subscription is lost or refused, and will be tried again. */
  down(error: Error): void;
}

export class Subscription {
  readonly #seen = new Map<string, number>();
  #filter: Filter;
  #newest = 0;
  #sweepAt = SWEEP_EVERY_EVENTS;
  #failures = 0;
  #abandon = () => {};

  constructor(
    private readonly connect: () => RelaySocket,
    filter: Filter,
    private readonly subscriber: Subscriber,
  ) {
    this.#filter = filter;
    this.#attempt();
  }

  stop(): void {
    this.#abandon();
  }

  /** Listens first and reads the history second, so that nothing falls between the two. */
  #attempt(): void {
    const socket = this.connect();
    const filter = this.#resumedFilter();
    let held: NostrEvent[] | undefined = [];
    let isCurrent = true;
    const guarded = async (work: () => void | Promise<void>) => {
      try {
        if (isCurrent) await work();
      } catch (error) {
        if (isCurrent) this.#retry(error as Error);
      }
    };
    const withdraw = socket.request([{ ...filter, limit: Math.min(1, filter.limit ?? 1) }], {
      event: (event) => held ? held.push(event) : guarded(() => this.#deliver([event])),
      eose: () =>
        guarded(async () => {
          this.subscriber.live();
          const history = await this.#readStored(socket, filter);
          if (!isCurrent) return;
          const stored = history.reverse().sort((a, b) => a.created_at - b.created_at);
          // A stable sort keeps events of one second in the order in which they were heard.
          const heard = new Set(held?.map((event) => event.id));
          const all = [...stored.filter((event) => !heard.has(event.id)), ...held ?? []];
          this.#deliver(all.sort((a, b) => a.created_at - b.created_at));
          this.#spendLimit(stored);
          held = undefined;
          this.#failures = 0;
        }),
      closed: (error) => this.#retry(error),
    });
    this.#abandon = () => {
      isCurrent = false;
      withdraw();
    };
  }

  async #readStored(socket: RelaySocket, filter: Filter): Promise<NostrEvent[]> {
    if (filter.limit === undefined) return await readHistory(socket, filter);
    return (await readPage(socket, [filter])).events;
  }

  /** A limit bounds only the first history. Later catch-ups are whole, but reach no further back. */
  #spendLimit(stored: NostrEvent[]): void {
    const { limit, ...filter } = this.#filter;
    if (limit === undefined) return;
    const wasCut = stored.length >= limit;
    this.#filter = wasCut ? { ...filter, since: stored[0]?.created_at ?? nowSeconds() } : filter;
  }

  #resumedFilter(): Filter {
    const since = this.#newest - OVERLAP_SECONDS;
    return since > (this.#filter.since ?? 0) ? { ...this.#filter, since } : this.#filter;
  }

  #deliver(events: NostrEvent[]): void {
    const fresh = events.filter((event) => !this.#seen.has(event.id));
    if (fresh.length > 0) this.subscriber.events(fresh);
    for (const { id, created_at } of fresh) {
      this.#seen.set(id, created_at);
      this.#newest = Math.max(this.#newest, Math.min(created_at, nowSeconds()));
    }
    if (this.#seen.size < this.#sweepAt) return;
    for (const [id, time] of this.#seen) {
      if (time < this.#newest - OVERLAP_SECONDS) this.#seen.delete(id);
    }
    this.#sweepAt = 2 * this.#seen.size + SWEEP_EVERY_EVENTS;
  }

  #retry(error: Error): void {
    this.#abandon();
    const isRoutine = isRoutineClose(error);
    const wait = isRoutine ? ROUTINE_PAUSE_MS : backoffMs(++this.#failures, RECONNECT);
    const timer = setTimeout(() => this.#attempt(), wait);
    this.#abandon = () => clearTimeout(timer);
    if (!isRoutine) this.subscriber.down(error);
  }
}
