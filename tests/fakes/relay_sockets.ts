/** The websocket side of the fake relay. */
import { matchFilter, matchFilters } from "nostr-tools/filter";
import { tagValue } from "../../src/tiny/event.ts";
import { isSigned, type Rules } from "./relay_rules.ts";

export class Sockets {
  /** Every connection so far. */
  opened = 0;
  /** While true, sockets stay open and nothing is sent on them. */
  silent = false;
  /** History of more bytes than this is cut short, as on a relay whose outgoing queue is full. */
  queueBytes = 4 * 1024 * 1024;
  /** Events that count against a limit, and that no reader is shown. */
  hidden = new Set<string>();
  #clients = new Set();

  constructor(private readonly rules: Rules, private readonly events: object[]) {}

  accept(request: Request): Response {
    const url = request.url.replace(/^http/, "ws").replace(/\/$/, "");
    const { socket, response } = Deno.upgradeWebSocket(request);
    const challenge = crypto.randomUUID().replaceAll("-", "");
    const client = { socket, url, challenge, subscriptions: new Map() };
    this.opened++;
    socket.onopen = () => {
      this.#clients.add(client);
      this.#send(client, "AUTH", challenge);
    };
    socket.onclose = socket.onerror = () => this.#clients.delete(client);
    socket.onmessage = ({ data }) => {
      const [type, first, ...filters] = JSON.parse(data);
      if (type === "AUTH") this.#authenticate(client, first);
      if (type === "CLOSE") client.subscriptions.delete(first);
      if (type === "REQ") this.#subscribe(client, first, filters);
    };
    return response;
  }

  broadcast(event): void {
    this.#each((client, id, filters) => {
      if (matchFilters(filters, event)) this.#send(client, "EVENT", id, event);
    });
  }

  /** Sends what `frameFor` makes of each subscription's id, unchecked. */
  sendRaw(frameFor: (id: string) => string | Uint8Array): void {
    this.#each(({ socket }, id) => socket.send(frameFor(id)));
  }

  /** What any change of access does. */
  closeSubscriptions(): void {
    this.#each((client, id) => {
      client.subscriptions.delete(id);
      this.#send(client, "CLOSED", id, "blocked: relay access policy changed; subscribe again");
    });
  }

  drop(): void {
    for (const { socket } of this.#clients) socket.close(1008);
    this.#clients.clear();
  }

  #each(visit): void {
    for (const client of this.#clients) {
      for (const [id, filters] of [...client.subscriptions]) visit(client, id, filters);
    }
  }

  #authenticate(client, event): void {
    const isGood = isSigned(event) && event.kind === 22242 &&
      tagValue(event, "challenge") === client.challenge &&
      tagValue(event, "relay")?.replace(/\/$/, "") === client.url &&
      Math.abs(event.created_at - this.rules.now()) <= 600;
    if (isGood) client.pubkey = event.pubkey;
    this.#send(client, "OK", event.id, isGood, isGood ? "" : "invalid: bad auth event");
  }

  #subscribe(client, id: string, filters): void {
    const closed = filters.flatMap((filter) => filter["#h"] ?? [])
      .find((room) => this.rules.closedRooms.has(room));
    const refusal = this.rules.readRefusal(client.pubkey) ??
      (closed && `restricted: room ${closed} is closed`);
    if (refusal) return this.#send(client, "CLOSED", id, refusal);

    let bytes = 0;
    let more = false;
    for (const filter of filters) {
      const matches = this.events.filter((event) => matchFilter(filter, event))
        .sort((a, b) => b.created_at - a.created_at || (a.id < b.id ? -1 : 1));
      more ||= matches.length > filter.limit;
      for (const event of matches.slice(0, filter.limit)) {
        if (this.hidden.has(event.id)) continue;
        if ((bytes += event.content.length + 400) > this.queueBytes) {
          return this.#send(client, "CLOSED", id, "error: query failed: slow consumer");
        }
        this.#send(client, "EVENT", id, event);
      }
    }
    client.subscriptions.set(id, filters);
    this.#send(client, "EOSE", id, [more ? "more" : "finish"]);
  }

  #send({ socket }, ...frame): void {
    if (!this.silent && socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(frame));
  }
}
