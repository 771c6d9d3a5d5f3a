/** AgentLair on loopback, with the real one's habits: above all, fetching a body marks it read. */
import { serve } from "../support/loopback.ts";

export const API_KEY = "al_live_0123456789abcdefDECOY";
export const ADDRESS = "agent@agentlair.dev";

export type Route = "list" | "fetch" | "patch" | "delete" | "send";

/** Takes the place of the server's answer. `proceed` does what the server would have done. */
export type Fault = (proceed: () => Response) => Response | Promise<Response>;

export interface LairOptions {
  requestsPerDay?: number;
  /** `older` knows no `internal_recipients`, and refuses another's address with 403. */
  revision?: "older" | "newer";
}

export const refuse = (status: number, error: string, message = "Refused") =>
  Response.json({ error, message }, { status });

export const quotaSpent = (reason: string, retryAfterSeconds?: number) =>
  Response.json({ x402Version: 2, error: "Pay to go on", accepts: [], rate_limit: { reason } }, {
    status: 402,
    headers: retryAfterSeconds ? { "retry-after": String(retryAfterSeconds) } : {},
  });

const bare = (id: string) => id.replace(/[<>]/g, "");

export class FakeLair {
  /** Newest first. */
  readonly inbox = [];
  /** The body of each request that really sent a message, or made a draft. */
  readonly sent = [];
  readonly drafts = [];
  /** The route of every request so far. */
  readonly requests: Route[] = [];
  /** Faults that last until they are deleted. */
  readonly faults: Partial<Record<Route, Fault>> = {};
  approvalRequired = false;
  /** Agents' addresses that accept nothing. */
  readonly undeliverable = new Set<string>();

  readonly #server = serve((request) => this.#handle(request));
  readonly #replies = new Map<string, object>();
  readonly #gates: (() => void)[] = [];
  readonly #start = Date.now() - 3_600_000;
  #delivered = 0;

  readonly url = this.#server.url;
  /** The variables that point Satchel here. */
  readonly env = {
    AGENTLAIR_API_KEY: API_KEY,
    AGENTLAIR_ADDRESS: ADDRESS,
    AGENTLAIR_BASE_URL: this.url,
  };

  constructor(private readonly options: LairOptions = {}) {}

  /** Message `n` is `<mail-n@example.com>`, with the subject `Subject n` and the body `Body n.`. */
  deliver(fields: object = {}) {
    const n = ++this.#delivered;
    const message = {
      message_id: `<mail-${n}@example.com>`,
      from: "Sender <sender@example.com>",
      to: ADDRESS,
      subject: `Subject ${n}`,
      body: `Body ${n}.`,
      received_at: new Date(this.#start + n).toISOString(),
      read: false,
      archived: false,
      ...fields,
    };
    this.inbox.unshift(message);
    this.inbox.splice(500);
    return message;
  }

  deliverMany(count: number, fields: (index: number) => object = () => ({})) {
    return Array.from({ length: count }, (_, index) => this.deliver(fields(index)));
  }

  failOnce(route: Route, fault: Fault): void {
    this.faults[route] = (proceed) => {
      delete this.faults[route];
      return fault(proceed);
    };
  }

  /** Does the work of each request on `route`, but holds back the answer until `resume` is called. */
  stall(route: Route): { resume(): void } {
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#gates.push(resolve);
    this.faults[route] = async (proceed) => {
      const response = proceed();
      await promise;
      return response;
    };
    return { resume: () => (delete this.faults[route], resolve()) };
  }

  async [Symbol.asyncDispose]() {
    for (const open of this.#gates) open();
    await this.#server[Symbol.asyncDispose]();
  }

  async #handle(request: Request): Promise<Response> {
    const { pathname, searchParams: query } = new URL(request.url);
    const body = await request.json().catch(() => ({}));
    const id = /^\/v1\/email\/messages\/([^/]+)$/.exec(pathname)?.[1];
    const route: Route = id
      ? { GET: "fetch", PATCH: "patch", DELETE: "delete" }[request.method]
      : { "/v1/email/inbox": "list", "/v1/email/send": "send" }[pathname];
    if (!route) return Response.json({ available: ["GET /v1/email/inbox"] });

    this.requests.push(route);
    if (request.headers.get("authorization") !== `Bearer ${API_KEY}`) {
      return refuse(401, "unauthorized");
    }
    if (this.requests.length > (this.options.requestsPerDay ?? Infinity)) {
      return quotaSpent("daily_limit_exceeded");
    }
    if ((query.get("address") ?? body.from) !== ADDRESS) {
      const isOlder = this.options.revision === "older";
      return isOlder ? refuse(403, "address_not_yours") : refuse(404, "address_not_claimed");
    }
    const proceed = () => {
      if (route === "list") return this.#list(query);
      return route === "send" ? this.#send(body) : this.#touch(route, decodeURIComponent(id), body);
    };
    return await (this.faults[route]?.(proceed) ?? proceed());
  }

  #list(query: URLSearchParams): Response {
    const limit = Math.min(100, Number(query.get("limit") ?? 20));
    const all = this.inbox.filter(({ archived }) => !archived || query.has("include_archived"));
    const messages = all.slice(0, limit).map(
      ({ body, text: _, thread_id: _thread, references: _references, ...headers }) => (
        { ...headers, snippet: body.slice(0, 120) }
      ),
    );
    return Response.json({ messages, has_more: all.length > limit, count: messages.length });
  }

  #touch(route: Route, id: string, change: object): Response {
    const index = this.inbox.slice(0, route === "fetch" ? 50 : 100)
      .findIndex(({ message_id }) => bare(message_id) === bare(id));
    if (index === -1) return refuse(404, "not_found");
    const message = this.inbox[index];
    if (route === "fetch") return Response.json(Object.assign(message, { read: true }));
    if (route === "patch") {
      return Response.json({ updated: true, read: Object.assign(message, change).read });
    }
    this.inbox.splice(index, 1);
    return Response.json({ deleted: true });
  }

  #send(mail): Response {
    const to = [mail.to ?? []].flat();
    if (to.length === 0 || !mail.subject || !mail.text) return refuse(400, "missing_fields");
    if (/[\r\n]/.test([...to, mail.subject, mail.in_reply_to].join())) {
      return refuse(400, "invalid_to");
    }
    if (to.length > 10) return refuse(400, "too_many_recipients");
    // The gate comes before the check for a repeat, so each retry makes another draft.
    if (this.approvalRequired) {
      const draft_id = `draft_${this.drafts.push(mail)}`;
      return Response.json({ status: "queued_for_approval", draft_id }, { status: 202 });
    }
    const earlier = this.#replies.get(mail.client_id);
    if (earlier) return Response.json({ ...earlier, idempotent_replayed: true });

    const internal_recipients = to.filter((address) => address.endsWith("@agentlair.dev"))
      .map((address) =>
        this.undeliverable.has(address)
          ? { address, delivered: false, error: "no such inbox" }
          : { address, delivered: true }
      );
    const reply = {
      id: `out_${this.sent.push(mail)}`,
      status: "sent",
      sent_at: new Date().toISOString(),
      ...this.options.revision !== "older" && { internal_recipients },
    };
    if (mail.client_id) this.#replies.set(mail.client_id, reply);
    return Response.json(reply, { status: 201 });
  }
}
