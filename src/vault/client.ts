/**
 * Calls a Vault's tools. Servers differ in what a second `initialize` does and in whether they
 * issue session ids, and their version does not tell, so the client follows what it is answered.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { unlessAborted } from "../core/deadline.ts";
import { messageOf } from "../core/errors.ts";
import { redact } from "../core/redact.ts";
import { VERSION } from "../core/version.ts";
import { VaultRefusal, VaultUnavailable } from "./errors.ts";
import { type Payload, readReply, type Reply, unwrap } from "./replies.ts";
import { addressOf, TOKEN_VARIABLE, type VaultSettings } from "./settings.ts";
import { oneLine } from "./text.ts";

const PROTOCOL_VERSION = "2025-06-18";
const CONNECT_MS = 15_000;
const MAX_ATTEMPTS = 3;

/** These change nothing, so one whose connection broke may be sent again. */
const READS = new Set(["recall", "recall_when", "scan", "health", "authority_get"]);

/** The header that names our session, on a server that has them. */
type Connection = Record<string, string>;

interface Answer {
  status: number;
  headers: Headers;
  reply?: Reply;
}

export class VaultClient {
  #connection?: Promise<Connection>;
  #lastId = 0;

  constructor(private readonly settings: Pick<VaultSettings, "url" | "token" | "clientName">) {}

  /** Calls `perseus_vault_<verb>`. Throws {@link VaultUnavailable} or {@link VaultRefusal}. */
  async call(verb: string, args: object, signal: AbortSignal): Promise<Payload> {
    const params = { name: `perseus_vault_${verb}`, arguments: args };
    for (let attempt = 1;; attempt++) {
      const mayRetry = attempt < MAX_ATTEMPTS;
      const connecting = this.#connect();
      const connection = await unlessAborted(connecting, signal);
      if (!connection) throw this.#unavailable("did not answer in time");

      let answer: Answer;
      try {
        answer = await this.#post(this.#request("tools/call", params), connection, signal);
      } catch (error) {
        if (mayRetry && READS.has(verb) && !signal.aborted) continue;
        throw error;
      }
      if (!mayRetry || !hasLostSession(answer)) return this.#payloadOf(verb, answer);
      // The call was turned away unread, so sending it again is safe.
      if (this.#connection === connecting) this.#connection = undefined;
    }
  }

  #connect(): Promise<Connection> {
    return this.#connection ??= this.#initialize().catch((error) => {
      this.#connection = undefined;
      throw error;
    });
  }

  async #initialize(): Promise<Connection> {
    const signal = AbortSignal.timeout(CONNECT_MS);
    const clientInfo = { name: this.settings.clientName, version: VERSION };
    const params = { protocolVersion: PROTOCOL_VERSION, capabilities: {}, clientInfo };
    const answer = await this.#post(this.#request("initialize", params), {}, signal);
    const reply = this.#replyOf(answer);
    if ("error" in reply) {
      // Such a server has one session for all its clients, and it is open.
      if (reply.error.message.includes("Already initialized")) return {};
      throw this.#unavailable(`would not start a session: ${reply.error.message}`);
    }
    const id = answer.headers.get("mcp-session-id");
    const connection: Connection = id ? { "mcp-session-id": id } : {};
    await this.#post({ method: "notifications/initialized" }, connection, signal);
    return connection;
  }

  #request(method: string, params: object): object {
    return { id: ++this.#lastId, method, params };
  }

  async #post(message: object, connection: Connection, signal: AbortSignal): Promise<Answer> {
    const request: RequestInit = {
      method: "POST",
      headers: {
        "authorization": `Bearer ${this.settings.token}`,
        "content-type": "application/json",
        "accept": "application/json, text/event-stream",
        "mcp-protocol-version": PROTOCOL_VERSION,
        ...connection,
      },
      body: JSON.stringify({ jsonrpc: "2.0", ...message }, wellFormed),
      // Following one would hand memories to a host that nobody configured.
      redirect: "manual",
      signal,
    };
    try {
      for (let attempt = 1;; attempt++) {
        const response = await fetch(this.settings.url, request);
        const { status, headers } = response;
        const reply = await readReply(response);
        if (status !== 429 || attempt === MAX_ATTEMPTS) return { status, headers, reply };
        await sleep(1000 * Number(headers.get("retry-after") ?? 1) || 0, undefined, { signal });
      }
    } catch (error) {
      if (signal.aborted) throw this.#unavailable("did not answer in time");
      const reason = messageOf((error as Error).cause ?? error).split(": ").at(-1);
      throw this.#unavailable(`cannot be reached: ${reason}. Check the URL, and that it runs`);
    }
  }

  #payloadOf(verb: string, answer: Answer): Payload {
    const reply = this.#replyOf(answer);
    if (hasLostSession(answer)) throw this.#unavailable("keeps dropping the session");
    const result = "error" in reply ? { refusal: reply.error.message } : unwrap(reply.result);
    if ("payload" in result) return result.payload;
    throw new VaultRefusal(this.#fitToShow(`The Vault refused ${verb}: ${result.refusal}`));
  }

  #replyOf({ status, reply }: Answer): Reply {
    if (status === 200 && reply) return reply;
    if (status === 413) throw new VaultRefusal("The Vault refused a request of this size.");
    if (status === 401) throw this.#unavailable(`refused the token. Check ${TOKEN_VARIABLE}`, 401);
    if (status === 429 || status >= 500) throw this.#unavailable(`answered HTTP ${status}`, status);
    throw this.#unavailable(
      `answered HTTP ${status} with no MCP reply. Check the URL, which usually ends in /message`,
      status,
    );
  }

  #unavailable(what: string, httpStatus?: number): VaultUnavailable {
    const message = `The Vault at ${addressOf(this.settings.url)} ${what}.`;
    return new VaultUnavailable(this.#fitToShow(message), httpStatus);
  }

  #fitToShow(message: string): string {
    return oneLine(redact(message, [this.settings.token]), 800);
  }
}

function hasLostSession({ status, reply }: Answer): boolean {
  if (status === 400 || status === 404) return true;
  return reply !== undefined && "error" in reply && reply.error.message.includes("Not initialized");
}

/** The server's parser rejects a whole request for half a surrogate pair. */
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}
