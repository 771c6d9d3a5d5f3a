/**
 * A client for AgentLair's mail API. It keeps no state and never retries.
 *
 * ```ts
 * const client = new AgentLairClient();
 * for (const message of await client.drainInbox()) {
 *   console.log(message.subject, message.body);
 *   await client.ack(message);
 * }
 * ```
 *
 * @module
 */
import { type Account, resolveAccount } from "./account.ts";
import { AgentLairError, type Call, request } from "./http.ts";
import * as wire from "./wire.ts";
import type { Listing, Message, SendResult } from "./wire.ts";

export { AgentLairError, type Failure, type FailureKind } from "./http.ts";
export type { Listing, Message, SendResult };

/** The server lists this many messages at most. */
const LIST_REACH = 100;
/** The server finds a body only among this many of the newest messages. */
export const READ_REACH = 50;

export interface ClientOptions extends Partial<Account> {
  /** The limit for each request. Default: 30,000. */
  timeoutMs?: number;
  /** Cancels every request of this client. */
  signal?: AbortSignal;
}

export interface Draft {
  to: string | string[];
  subject: string;
  text: string;
  /** The `messageId` of the message that this answers, angle brackets included. */
  inReplyTo?: string;
  /** For 24 hours, the server does not send again what it has sent under the same id. */
  clientId?: string;
}

type Named = Pick<Message, "messageId">;

/** Every method throws {@link AgentLairError} when a request fails. */
export class AgentLairClient {
  readonly #account: Account;
  readonly #options: ClientOptions;

  constructor(options: ClientOptions = {}) {
    this.#account = resolveAccount(variableIfPermitted, options);
    this.#options = options;
  }

  /** The newest messages, read and archived ones too, without bodies. It changes nothing. */
  listInbox(limit: number = LIST_REACH): Promise<Listing> {
    const path = `/v1/email/inbox${this.#query()}&limit=${limit}&include_archived=true`;
    return this.#request({ method: "GET", path, reply: wire.listing });
  }

  /** The oldest `limit` unread messages, oldest first, without bodies. It changes nothing. */
  async peekInbox({ limit = 20 }: { limit?: number } = {}): Promise<Message[]> {
    const { messages } = await this.listInbox();
    return messages.filter(({ read, archived }) => !read && !archived).reverse().slice(0, limit);
  }

  /** A message with its body, in one request. **The server marks it read.** */
  fetchMessage(message: Named): Promise<Message> {
    return this.#request({ method: "GET", path: this.#pathOf(message), reply: wire.message });
  }

  /**
   * A message with its body. An unread one is marked unread again, to stay so until {@link ack}.
   * A crash between those two requests leaves it read: note its id first if that matters.
   */
  async readMessage(message: Message): Promise<Message> {
    const full = await this.fetchMessage(message);
    if (!message.read) await this.#mark(message, false);
    return { ...full, snippet: message.snippet, read: message.read };
  }

  /** Marks a message read. Call it once the message has been dealt with. */
  ack(message: Named): Promise<void> {
    return this.#mark(message, true);
  }

  /** Peeks, then reads each message. One that is encrypted or out of reach has no `body`. */
  async drainInbox(options: { limit?: number } = {}): Promise<Message[]> {
    const messages: Message[] = [];
    for (const message of await this.peekInbox(options)) {
      try {
        messages.push(message.encrypted ? message : await this.readMessage(message));
      } catch (error) {
        if (!(error instanceof AgentLairError && error.failure.status === 404)) throw error;
        messages.push(message);
      }
    }
    return messages;
  }

  /** Deletes a message for good, which brings an older one within reach. */
  async deleteMessage(message: Named): Promise<void> {
    await this.#request({ method: "DELETE", path: this.#pathOf(message), reply: wire.deleted });
  }

  /** Hands a message to the server. Check the result's `status`: it may not have gone out. */
  sendMessage({ to, subject, text, inReplyTo, clientId }: Draft): Promise<SendResult> {
    const from = this.#account.address;
    const body = { from, to, subject, text, in_reply_to: inReplyTo, client_id: clientId };
    return this.#request({ method: "POST", path: "/v1/email/send", body, reply: wire.sendResult });
  }

  async #mark(message: Named, read: boolean): Promise<void> {
    const path = this.#pathOf(message);
    await this.#request({ method: "PATCH", path, body: { read }, reply: wire.updated });
  }

  #pathOf({ messageId }: Named): string {
    // A URL would take ".." for a step up. The server ignores the brackets.
    const id = /^\.+$/.test(messageId) ? `<${messageId}>` : messageId.toWellFormed();
    return `/v1/email/messages/${encodeURIComponent(id)}${this.#query()}`;
  }

  #query(): string {
    return `?address=${encodeURIComponent(this.#account.address)}`;
  }

  #request<Reply>(call: Omit<Call<Reply>, "signal">): Promise<Reply> {
    const { timeoutMs = 30_000, signal } = this.#options;
    const signals = [AbortSignal.timeout(timeoutMs), ...signal ? [signal] : []];
    return request(this.#account, { ...call, signal: AbortSignal.any(signals) });
  }
}

/** A program that passes its own settings should not need --allow-env. */
function variableIfPermitted(variable: string): string | undefined {
  const { state } = Deno.permissions.querySync({ name: "env", variable });
  return state === "granted" ? Deno.env.get(variable) : undefined;
}
