/**
 * MCP on standard input and output. The SDK's own transport ignores a line that it cannot parse,
 * and drops the answers still owed when input ends, which a shell pipe is waiting for.
 */
import {
  type JSONRPCMessage,
  parseJSONRPCMessage,
  ProtocolErrorCode,
  type Transport,
} from "@modelcontextprotocol/server";
import { OVERSIZED, printJsonLine, readLines } from "../core/json_lines.ts";
import { valueAt } from "../core/settings.ts";
import { isRecord, parseJson } from "../core/validate.ts";

const MAX_LINE_MIB = 48;

/** What a hand-written `initialize` tends to leave out, and the SDK insists on. */
const HANDSHAKE_DEFAULTS = {
  protocolVersion: "",
  capabilities: {},
  clientInfo: { name: "unknown", version: "0" },
};

export class StdioTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  readonly #unanswered = new Set<unknown>();
  #onAllAnswered = () => {};

  async start(): Promise<void> {}

  /** Passes on messages until the input ends. */
  async read(): Promise<void> {
    for await (const line of readLines(Deno.stdin.readable, MAX_LINE_MIB * 1024 * 1024)) {
      if (line === OVERSIZED) {
        this.#refuse(null, ProtocolErrorCode.ParseError, `A message was over ${MAX_LINE_MIB} MiB`);
      } else if (line.trim() !== "") this.#receive(parseJson(line));
    }
  }

  allAnswered(): Promise<void> {
    return new Promise((resolve) => {
      this.#onAllAnswered = resolve;
      if (this.#unanswered.size === 0) resolve();
    });
  }

  send(message: JSONRPCMessage): Promise<void> {
    if (!("method" in message)) this.#settle(message.id);
    return Promise.try(() => printJsonLine(message));
  }

  close(): Promise<void> {
    return Promise.try(() => this.onclose?.());
  }

  #receive(value: unknown): void {
    if (!isRecord(value)) {
      return this.#refuse(null, ProtocolErrorCode.ParseError, "A line must be one JSON object");
    }
    const { id, method, params } = value;
    if (params === null) delete value.params;
    if (method === "initialize") value.params = { ...HANDSHAKE_DEFAULTS, ...params as object };
    let message: JSONRPCMessage;
    try {
      message = parseJSONRPCMessage(value);
    } catch {
      if (id === undefined || id === null) return;
      return this.#refuse(id, ProtocolErrorCode.InvalidRequest, "This is not JSON-RPC 2.0");
    }
    if (method !== undefined && id !== undefined) this.#unanswered.add(id);
    if (method === "notifications/cancelled") this.#settle(valueAt(params, "requestId"));
    this.onmessage?.(message);
  }

  #settle(id: unknown): void {
    this.#unanswered.delete(id);
    if (this.#unanswered.size === 0) this.#onAllAnswered();
  }

  #refuse(id: unknown, code: number, message: string): void {
    printJsonLine({ jsonrpc: "2.0", id, error: { code, message } });
  }
}
