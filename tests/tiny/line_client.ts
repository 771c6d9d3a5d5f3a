import { readLines } from "../../src/core/json_lines.ts";
import { eventually } from "../support/processes.ts";

/** The other end of a process that speaks JSON lines. Any other line on its stdout fails the test. */
export class LineClient {
  readonly received = [];
  onMessage = (_message) => {};
  readonly stderr: Promise<string>;
  /** Resolves to the exit code, once all output has been read. */
  readonly ended: Promise<number>;
  readonly #writer;
  readonly #waiting = new Map();
  #count = 0;

  constructor(readonly child: Deno.ChildProcess) {
    this.#writer = child.stdin.getWriter();
    this.stderr = new Response(child.stderr).text();
    this.ended = this.#read();
  }

  async #read() {
    for await (const line of readLines(this.child.stdout, Infinity)) {
      const message = JSON.parse(line);
      this.received.push(message);
      this.#waiting.get(message.id)?.(message);
      this.onMessage(message);
    }
    const error = `ended: ${await this.stderr}`;
    for (const answer of this.#waiting.values()) answer({ error });
    return (await this.child.status).code;
  }

  write(line: string | object): void {
    const text = typeof line === "string" ? line : JSON.stringify(line);
    this.#writer.write(Buffer.from(`${text}\n`)).catch(() => {});
  }

  /** Resolves to the whole answer. */
  call(method: string, params?: object, envelope = {}) {
    const id = ++this.#count;
    this.write({ ...envelope, id, method, params });
    return new Promise((resolve) => this.#waiting.set(id, resolve));
  }

  next(matches: (message) => unknown) {
    return eventually(`a line where ${matches}`, () => this.received.find(matches));
  }

  /** Closes its input, and resolves to its exit code. */
  end(): Promise<number> {
    this.#writer.close().catch(() => {});
    return this.ended;
  }

  async [Symbol.asyncDispose]() {
    await this.end();
  }
}
