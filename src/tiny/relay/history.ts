/** Reading stored events, which a relay gives newest first and with no page cursor. */
import type { Filter } from "nostr-tools/filter";
import { UserError } from "../../core/errors.ts";
import type { NostrEvent } from "../event.ts";
import { RefusalError, TransportError } from "./errors.ts";
import { TIMEOUT_MS } from "./http.ts";
import type { RelaySocket } from "./socket.ts";

const PAGE_SIZE = 500;
const LARGEST_PAGE = 1_000_000;

export interface Page {
  events: NostrEvent[];
  /** Whether a limit cut it; undefined when the relay does not say. */
  more?: boolean;
}

/** Any change of access on a relay closes everyone's subscriptions, and asks for them again. */
export function isRoutineClose(error: unknown): boolean {
  return error instanceof RefusalError && /subscribe again/.test(error.reason);
}

/** One REQ, up to its EOSE, in the relay's order and without repeats. */
export async function readPage(
  socket: RelaySocket,
  filters: Filter[],
  maxEvents = Infinity,
): Promise<Page> {
  if (socket.hasEnded) throw new TransportError("cannot reach the relay: the connection was lost");
  const { promise, resolve, reject } = Promise.withResolvers<Page>();
  const events = new Map<string, NostrEvent>();
  const timer = setTimeout(() => reject(new TransportError("query timed out")), TIMEOUT_MS);
  const withdraw = socket.request(filters, {
    event(event) {
      if (events.set(event.id, event).size <= maxEvents) return;
      reject(new UserError(`query matched more than ${maxEvents} events: set a limit`));
    },
    eose(hints) {
      const says = hints.includes("more") || hints.includes("finish");
      resolve({ events: [...events.values()], more: says ? hints.includes("more") : undefined });
    },
    closed: reject,
  });
  try {
    return await promise;
  } finally {
    clearTimeout(timer);
    withdraw();
  }
}

/** Every stored event that matches, in pages small enough for the relay's outgoing queue. */
export async function readHistory(socket: RelaySocket, filter: Filter): Promise<NostrEvent[]> {
  const found = new Map<string, NostrEvent>();
  let until = filter.until ?? Infinity;
  let limit = PAGE_SIZE;
  let isWidened = false;
  while (until > 0 && until >= (filter.since ?? 0)) {
    let page: Page;
    try {
      page = await readPage(socket, [{ ...filter, limit, ...until < Infinity && { until } }]);
    } catch (error) {
      const overflowed = error instanceof RefusalError && error.reason.includes("slow consumer");
      if (!overflowed || isWidened || limit === 1) throw error;
      limit = Math.ceil(limit / 4);
      continue;
    }
    const { events, more } = page;
    for (const event of events) found.set(event.id, event);
    if (!(more ?? events.length > 0)) break;

    // Times are whole seconds, so the next page asks for the oldest second again.
    const oldest = events.reduce((time, event) => Math.min(time, event.created_at), until);
    // A full page that got no further is all one second, or all hidden from this key.
    isWidened = oldest === until && (more ?? events.length >= limit) && limit < LARGEST_PAGE;
    if (isWidened) limit *= 2;
    else if (oldest === Infinity) break;
    else until = oldest < until ? oldest : until - 1;
  }
  return [...found.values()];
}
