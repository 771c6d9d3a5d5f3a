/** One life of the websocket: NIP-42, the heartbeat, and the checks on all that comes in. */
import { type Filter, matchFilters } from "nostr-tools/filter";
import { parseJson } from "../../core/validate.ts";
import { eventSchema, KIND, type NostrEvent } from "../event.ts";
import type { Identity } from "../identity.ts";
import { isAuthentic } from "../signatures.ts";
import { clip } from "../text.ts";
import { RefusalError, TransportError } from "./errors.ts";

const MAX_FRAME_CHARACTERS = 1024 * 1024;

/** A browser's WebSocket cannot ping, so the heartbeat is a request that matches nothing. */
const PROBE = "probe";
const NOTHING = { ids: ["0".repeat(64)], limit: 1 };

export interface Listener {
  /** Gets only authentic events that match the filters. */
  event(event: NostrEvent): void;
  /** The stored events are over. `hints` holds `more` or `finish` on relays that say which. */
  eose(hints: unknown[]): void;
  closed(error: Error): void;
}

interface Request {
  filters: Filter[];
  listener: Listener;
  sent: boolean;
}

export class RelaySocket {
  readonly #socket: WebSocket;
  readonly #requests = new Map<string, Request>();
  readonly #heartbeat: ReturnType<typeof setInterval>;
  #count = 0;
  #silentBeats = 0;
  #state: "opening" | "authenticating" | "ready" | "ended" = "opening";
  #authId?: string;

  /** A silent relay is probed after one beat, and given up after three. */
  constructor(private readonly url: string, private readonly identity: Identity, beatMs: number) {
    this.#socket = new WebSocket(url);
    // A relay that wants AUTH says so before it answers this, so no history is asked for twice.
    this.#socket.onopen = () => this.#send("REQ", PROBE, NOTHING);
    this.#socket.onmessage = ({ data }) => this.#receive(data);
    this.#socket.onerror = (event) => this.#lose((event as ErrorEvent).message);
    this.#socket.onclose = ({ code }) => this.#lose(`it closed the connection (${code})`);
    this.#heartbeat = setInterval(() => this.#beat(), beatMs);
  }

  get hasEnded(): boolean {
    return this.#state === "ended";
  }

  /** Sends a REQ once the socket is ready. Returns the function that withdraws it. */
  request(filters: Filter[], listener: Listener): () => void {
    const id = `r${++this.#count}`;
    this.#requests.set(id, { filters, listener, sent: false });
    this.#sendRequests();
    return () => {
      if (this.#requests.get(id)?.sent) this.#send("CLOSE", id);
      this.#requests.delete(id);
    };
  }

  end(error: Error): void {
    if (this.hasEnded) return;
    this.#state = "ended";
    clearInterval(this.#heartbeat);
    this.#socket.close();
    const requests = [...this.#requests.values()];
    this.#requests.clear();
    for (const { listener } of requests) listener.closed(error);
  }

  #lose(reason: string): void {
    this.end(new TransportError(`cannot reach the relay: ${reason}`));
  }

  #beat(): void {
    if (++this.#silentBeats > 3) this.#lose("it has stopped answering");
    else if (this.#silentBeats > 1 && this.#state === "ready") this.#send("REQ", PROBE, NOTHING);
  }

  #receive(data: unknown): void {
    if (this.#state === "ready") this.#silentBeats = 0;
    if (this.hasEnded || typeof data !== "string" || data.length > MAX_FRAME_CHARACTERS) return;
    const frame = parseJson(data);
    if (!Array.isArray(frame) || typeof frame[1] !== "string") return;
    const [type, id, value, detail] = frame;
    if (type === "AUTH") this.#authenticate(id);
    else if (type === "OK" && id === this.#authId) this.#authenticated(value === true, detail);
    else if (id === PROBE) this.#probeAnswered(type);
    else if (type === "EVENT") this.#deliver(id, value);
    else if (type === "EOSE") this.#requests.get(id)?.listener.eose([value].flat());
    else if (type === "CLOSED") this.#closed(id, clip(String(value), 500));
  }

  #authenticate(challenge: string): void {
    const tags = [["relay", this.url], ["challenge", challenge]];
    const event = this.identity.sign({ kind: KIND.socketAuth, tags, content: "" });
    this.#state = "authenticating";
    this.#authId = event.id;
    this.#send("AUTH", event);
  }

  #authenticated(accepted: boolean, detail: unknown): void {
    if (accepted) return this.#becomeReady();
    const reason = clip(String(detail), 500);
    this.end(new RefusalError(`relay rejected AUTH: ${reason}`, reason));
  }

  #probeAnswered(type: unknown): void {
    if (type === "EOSE") this.#send("CLOSE", PROBE);
    if (this.#state === "opening") this.#becomeReady();
  }

  #becomeReady(): void {
    this.#state = "ready";
    this.#silentBeats = 0;
    this.#sendRequests();
  }

  #deliver(id: string, value: unknown): void {
    const request = this.#requests.get(id);
    const event = request && eventSchema.safeParse(value).data;
    if (event && matchFilters(request.filters, event) && isAuthentic(event)) {
      request.listener.event(event);
    }
  }

  #closed(id: string, reason: string): void {
    const request = this.#requests.get(id);
    if (!request) return;
    // Some relays challenge only when a request needs it. That request is repeated after AUTH.
    request.sent = false;
    if (this.#state === "authenticating" && reason.startsWith("auth-required:")) return;
    this.#requests.delete(id);
    request.listener.closed(new RefusalError(`query closed: ${reason}`, reason));
  }

  #sendRequests(): void {
    if (this.#state !== "ready") return;
    for (const [id, request] of this.#requests) {
      if (!request.sent) this.#send("REQ", id, ...request.filters);
      request.sent = true;
    }
  }

  #send(...frame: unknown[]): void {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(frame));
  }
}
