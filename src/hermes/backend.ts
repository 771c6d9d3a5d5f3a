/** The TypeScript half of the bridge. `docs/architecture.md` describes the messages. */
import * as z from "zod";
import { invoke } from "../app.ts";
import { messageOf, UserError } from "../core/errors.ts";
import { OVERSIZED, printJsonLine, readLines } from "../core/json_lines.ts";
import type { Settings } from "../core/settings.ts";
import type { ApprovalRequest } from "../core/tool.ts";
import { PROTOCOL } from "./registration.ts";
import type { Method } from "./shim.ts";
import { SHIMS } from "./shims.ts";

const MAX_LINE_MIB = 128;
const HEARTBEAT_MS = 5000;
const SHUTDOWN_MS = 2000;

const incoming = z.union([
  z.object({ id: z.number(), method: z.string(), params: z.unknown() }),
  z.object({ id: z.number(), approved: z.boolean() }),
  z.object({ id: z.number(), cancel: z.literal(true) }),
  z.object({
    protocol: z.number(),
    settings: z.object({
      hermesHome: z.string(),
      env: z.record(z.string(), z.string()),
      config: z.unknown(),
    }),
  }),
]);

const toolParams = z.object({
  name: z.string(),
  args: z.unknown(),
  cwd: z.string(),
  session: z.string().nullish(),
});

const callTool: Method = async (params, context) => {
  const { name, args, cwd, session } = toolParams.parse(params);
  // Hermes takes a tool's result only as a string.
  return JSON.stringify(
    await invoke(name, args, { ...context, cwd, session: session ?? undefined }),
  );
};

const METHODS = new Map<string, Method>([
  ["tool", callTool],
  // The cost of the bridge alone, for the benchmark.
  ["echo", (params) => Promise.resolve(params)],
  ...SHIMS.flatMap(({ name, methods }) =>
    Object.entries(methods).map(([method, handle]) => [`${name}.${method}`, handle] as const)
  ),
]);

/** A request that has not been answered yet. */
class Call {
  readonly #cancel = new AbortController();
  #answer?: (approved: boolean) => void;
  readonly finished: Promise<void>;

  constructor(private readonly id: number, work: (call: Call) => Promise<unknown>) {
    this.finished = work(this).then(
      (result) => send({ id, result: result ?? null }),
      (error) => send({ id, error: messageOf(error) }),
    );
  }

  get signal(): AbortSignal {
    return this.#cancel.signal;
  }

  ask(request: ApprovalRequest): Promise<boolean> {
    if (this.signal.aborted) return Promise.resolve(false);
    send({ id: this.id, approve: request });
    return new Promise((resolve) => this.#answer = resolve);
  }

  answer(approved: boolean): void {
    this.#answer?.(approved);
  }

  cancel(): void {
    this.#cancel.abort();
    this.answer(false);
  }
}

/** Serves the bridge until standard input closes, then cancels whatever is still running. */
export async function serveBridge(): Promise<void> {
  const calls = new Map<number, Call>();
  let settings: Settings | undefined;
  const heartbeat = setInterval(() => calls.size > 0 && send({ alive: true }), HEARTBEAT_MS);

  function start(id: number, method: string, params: unknown): void {
    const call = new Call(id, async (call) => {
      const handle = METHODS.get(method);
      if (!handle || !settings) throw mismatch();
      const approve = (request: ApprovalRequest) => call.ask(request);
      return await handle(params, { settings, signal: call.signal, approve, longLived: true });
    });
    calls.set(id, call);
    call.finished.then(() => calls.delete(id));
  }

  try {
    for await (const line of readLines(Deno.stdin.readable, MAX_LINE_MIB * 1024 * 1024)) {
      const message = parse(line);
      if ("method" in message) start(message.id, message.method, message.params);
      else if ("approved" in message) calls.get(message.id)?.answer(message.approved);
      else if ("cancel" in message) calls.get(message.id)?.cancel();
      else settings = message.protocol <= PROTOCOL ? message.settings : undefined;
    }
  } finally {
    clearInterval(heartbeat);
    for (const call of calls.values()) call.cancel();
    await Promise.race([
      Promise.allSettled([
        ...[...calls.values()].map((call) => call.finished),
        ...SHIMS.map((shim) => shim.close?.()),
      ]),
      new Promise((resolve) => setTimeout(resolve, SHUTDOWN_MS)),
    ]);
  }
}

/** A line that cannot be read has no id to answer, so it ends the process and the bridge says why. */
function parse(line: string | typeof OVERSIZED): z.output<typeof incoming> {
  if (line === OVERSIZED) throw new UserError(`A request was over ${MAX_LINE_MIB} MiB.`);
  try {
    return incoming.parse(JSON.parse(line));
  } catch {
    throw mismatch();
  }
}

function mismatch(): UserError {
  return new UserError("The bridge in Hermes does not match this Satchel. Run `satchel install`.");
}

function send(message: object): void {
  try {
    printJsonLine(message);
  } catch {
    // Hermes has gone. The end of its input follows, and cleans up.
  }
}
