/** A Tinyrelay tenant, as one key sees it. Writes go over HTTP and reads over one websocket. */
import type { Filter } from "nostr-tools/filter";
import { valueAt } from "../../core/settings.ts";
import type { NostrEvent } from "../event.ts";
import type { Identity } from "../identity.ts";
import { relayBase, routeUrl, socketUrl } from "./address.ts";
import { RefusalError, TransportError } from "./errors.ts";
import { isRoutineClose, readPage } from "./history.ts";
import { exchange, type HttpAnswer, type HttpRequest, jsonOf, refusalOf } from "./http.ts";
import { RelaySocket } from "./socket.ts";
import { type Subscriber, Subscription } from "./subscription.ts";

export const MANAGEMENT_PATH = "/manage/rpc";

const HEARTBEAT_MS = 10_000;
const PUBLISH_TIMEOUT_MS = 25_000;
const MAX_QUERY_EVENTS = 10_000;
const QUERY_ATTEMPTS = 4;

export class Relay {
  readonly base: string;
  #socket?: RelaySocket;

  constructor(url: string, readonly identity: Identity, private readonly beatMs = HEARTBEAT_MS) {
    this.base = relayBase(url);
  }

  /** A signed request to a route, whatever its status. */
  send(path: string, request: HttpRequest = {}): Promise<HttpAnswer> {
    return exchange(routeUrl(this.base, path), { identity: this.identity, ...request });
  }

  sendJson(path: string, value: unknown, request: HttpRequest = {}): Promise<HttpAnswer> {
    // The relay knows a management call (NIP-86) by its type, not by its path.
    const isManagement = path.split("?")[0] === MANAGEMENT_PATH;
    const type = isManagement ? "application/nostr+json+rpc" : "application/json";
    const headers = { "Content-Type": type, ...request.headers };
    const body = Buffer.from(JSON.stringify(value));
    return this.send(path, { method: "POST", ...request, headers, body });
  }

  /** Safe to repeat: a relay accepts a duplicate and does not deliver it again. */
  async publish(event: NostrEvent): Promise<void> {
    const answer = await this.sendJson("/events", event, { timeoutMs: PUBLISH_TIMEOUT_MS });
    if (!answer.ok) throw refusalOf(answer);
    const receipt = jsonOf(answer);
    const accepted = valueAt(receipt, "accepted");
    if (accepted === true) return;
    if (accepted !== false) throw new TransportError("relay returned an invalid publish receipt");
    const reason = String(valueAt(receipt, "message") || "relay rejected the event");
    throw new RefusalError(reason, reason);
  }

  /** The stored events that match, in the relay's order. */
  async query(filters: Filter[]): Promise<NostrEvent[]> {
    for (let attempt = 1;; attempt++) {
      try {
        return (await readPage(this.#connect(), filters, MAX_QUERY_EVENTS)).events;
      } catch (error) {
        if (!isRoutineClose(error) || attempt === QUERY_ATTEMPTS) throw error;
      }
    }
  }

  subscribe(filter: Filter, subscriber: Subscriber): Subscription {
    return new Subscription(() => this.#connect(), filter, subscriber);
  }

  /** Stop the subscriptions first, or they will connect again. */
  [Symbol.dispose](): void {
    this.#socket?.end(new TransportError("the connection was closed"));
  }

  #connect(): RelaySocket {
    if (this.#socket?.hasEnded === false) return this.#socket;
    return this.#socket = new RelaySocket(socketUrl(this.base), this.identity, this.beatMs);
  }
}
