/**
 * A Tinyrelay tenant on loopback.
 *
 * ```ts
 * await using relay = new FakeRelay();
 * const [agent, alice] = [relay.addAgent(), relay.addMember()];
 * const question = relay.say(alice, "Hello", { to: agent });
 * const answer = await relay.next({ authors: [agent.pubkey], "#e": [question.id] });
 * ```
 */
import assert from "node:assert/strict";
import { matchFilter } from "nostr-tools/filter";
import { sha256 } from "../../src/core/digest.ts";
import { generateKeys, parseIdentity } from "../../src/tiny/identity.ts";
import { serve } from "../support/loopback.ts";
import { eventually } from "../support/processes.ts";
import { isSigned, Rules } from "./relay_rules.ts";
import { Sockets } from "./relay_sockets.ts";
import { answerMcp, defaultTools } from "./relay_tools.ts";

/** `{pubkey, secret, sign}` of a key that no relay knows yet. */
export function newUser() {
  const { secret } = generateKeys();
  return { secret, ...parseIdentity(secret) };
}

export class FakeRelay {
  readonly url: string;
  /** What is stored, in order of arrival. Push to it to make history. */
  readonly events = [];
  /** Each attempt to publish, as `{event, accepted, message}`. */
  readonly attempts = [];
  readonly files = new Map<string, { data: Uint8Array; type: string }>();
  readonly rules: Rules;
  readonly sockets: Sockets;
  readonly tools = defaultTools(this);
  /** Stands in front of every request. `proceed()` gives the relay's own answer. */
  intercept = (_route: string, proceed: () => Promise<Response>, _request: Request) => proceed();
  readonly #byId = new Map();
  readonly #server;
  readonly #stopped = Promise.withResolvers<Response>();

  constructor({ rooms = ["build", "ops"], prefix = "/r/team" } = {}) {
    this.rules = new Rules(rooms);
    this.sockets = new Sockets(this.rules, this.events);
    this.#server = serve((request) => {
      const { pathname } = new URL(request.url);
      if (!pathname.startsWith(prefix)) return new Response("relay not found", { status: 404 });
      const route = pathname.slice(prefix.length) || "/";
      return this.intercept(route, () => this.#answer(route, request), request);
    });
    this.url = this.#server.url + prefix;
  }

  /** The path of every request so far. */
  get paths(): string[] {
    return this.#server.paths;
  }

  /** An answer that does not come, for `intercept` and for tools. */
  stall(): Promise<Response> {
    return this.#stopped.promise;
  }

  addMember() {
    const user = newUser();
    this.rules.members.add(user.pubkey);
    return user;
  }

  /** `scope` may set `rooms`, `kinds`, `rate` and `state`. */
  addAgent(scope = {}) {
    const user = newUser();
    this.rules.grant(user.pubkey, scope);
    return user;
  }

  /** Publishes as `user`, mentioning the user `to`, and returns the event. */
  say(user, content: string, { room = "build", kind = 9, to, tags = [], created_at } = {}) {
    const all = [["h", room], ...tags, ...to ? [["p", to.pubkey]] : []];
    const event = user.sign({ kind, content, tags: all, created_at });
    assert.equal(this.publish(event).message, "");
    return event;
  }

  /** Stores a file, and returns the `imeta` tag that attaches it. */
  attach(filename: string, content: string, type = "text/plain") {
    const data = Buffer.from(content);
    const hash = sha256(data);
    this.files.set(hash, { data, type });
    const url = `${this.url}/media/${hash}`;
    return [
      "imeta",
      `url ${url}`,
      `m ${type}`,
      `filename ${filename}`,
      `x ${hash}`,
      `size ${data.length}`,
    ];
  }

  find(filter) {
    return this.events.filter((event) => matchFilter(filter, event));
  }

  /** Waits for a stored event that matches, and whose content does. */
  next(filter, content = /(?:)/) {
    return eventually(
      `${JSON.stringify(filter)} with ${content}`,
      () => this.find(filter).find((event) => content.test(event.content)),
    );
  }

  publish(event) {
    const refusal = isSigned(event)
      ? this.rules.writeRefusal(event, (id) => this.#byId.get(id))
      : "invalid: bad signature";
    const isDuplicate = this.#byId.has(event.id);
    const message = refusal || (isDuplicate ? "duplicate: already have this event" : "");
    this.attempts.push({ event, accepted: !refusal, message });
    if (message === "") {
      this.#byId.set(event.id, event);
      if (event.kind < 20000 || event.kind >= 30000) this.events.push(event);
      this.sockets.broadcast(event);
      if (event.kind === 9005) this.sockets.closeSubscriptions();
    }
    return { event_id: event.id, accepted: !refusal, message };
  }

  async #answer(route: string, request: Request): Promise<Response> {
    if (request.headers.get("Upgrade") === "websocket") return this.sockets.accept(request);
    if (route === "/readyz") return Response.json({ status: "ready" });
    if (route === "/") return Response.json({ name: "fake", supported_nips: [1, 42, 98] });

    const body = await request.bytes();
    const json = () => JSON.parse(Buffer.from(body).toString());
    const { pubkey, refusal: badProof } = this.rules.checkProof(request, body);
    const refusal = badProof ?? (route !== "/events" && this.rules.readRefusal(pubkey));
    if (refusal) {
      const error = route === "/mcp" ? { code: -32600, message: refusal } : refusal;
      const headers = { Date: new Date(this.rules.now() * 1000).toUTCString() };
      return Response.json({ error }, { status: 401, headers });
    }
    if (request.headers.get("Content-Type") === "application/nostr+json+rpc") {
      return Response.json({ result: this.rules.browseGrant(pubkey, json().params[0]) });
    }
    if (route === "/mcp") return await answerMcp(this.tools, request.headers, json());
    if (route === "/events") {
      const receipt = this.publish(json());
      return Response.json(receipt, { status: receipt.accepted ? 200 : 400 });
    }
    return this.#answerForFiles(route, request, body);
  }

  #answerForFiles(route: string, request: Request, data: Uint8Array): Response {
    const room = /^\/rooms\/(.+)\/attachments$/.exec(route)?.[1];
    if (request.method === "PUT" && this.rules.rooms.includes(room)) {
      const hash = sha256(data);
      const type = request.headers.get("Content-Type") ?? "application/octet-stream";
      const filename = new URL(request.url).searchParams.get("filename");
      this.files.set(hash, { data, type });
      const url = `${this.url}/media/${hash}`;
      return Response.json({ url, sha256: hash, size: data.length, type, filename, room });
    }
    const file = this.files.get(/^\/media\/(\w{64})/.exec(route)?.[1]);
    if (!file) return new Response("not found", { status: 404 });
    const type = /^(image|video|audio)\//.test(file.type) ? file.type : "application/octet-stream";
    return new Response(file.data, { headers: { "Content-Type": type } });
  }

  async [Symbol.asyncDispose]() {
    this.#stopped.resolve(new Response(null, { status: 503 }));
    this.sockets.drop();
    await this.#server[Symbol.asyncDispose]();
  }
}
