/** The JSON-lines protocol of `rpc`. `docs/tinyagent.md` describes it. */
import * as z from "zod";
import { messageOf, UserError } from "../core/errors.ts";
import { OVERSIZED, readLines } from "../core/json_lines.ts";
import { isRecord, parseJson } from "../core/validate.ts";
import { callMethod, filterSchema, parseParams, required } from "./methods.ts";
import type { Relay } from "./relay/relay.ts";
import type { Subscription } from "./relay/subscription.ts";

const MAX_LINE_MIB = 48;
const MAX_RUNNING = 32;

const named = z.object({ subscription: z.string().default("") });

export interface Lines {
  input: AsyncIterable<Uint8Array>;
  write(message: object): void;
  /** For people. It never reaches the protocol's reader. */
  log(line: string): void;
}

/** Serves until the input ends and every request has its answer. */
export async function serveRpc(relay: Relay, { input, write, log }: Lines): Promise<void> {
  const subscriptions = new Map<string, Subscription>();
  const running = new Set<Promise<unknown>>();

  function subscribe(params: unknown): object {
    const name = required("subscription", parseParams(named, params).subscription);
    const { filter } = parseParams(z.object({ filter: filterSchema.prefault({}) }), params);
    unsubscribe(name);
    const subscription = relay.subscribe(filter, {
      live: () => write({ event: "connected", subscription: name }),
      events: (all) => all.forEach((data) => write({ event: "event", subscription: name, data })),
      down: (error) => log(`subscription ${name} will be tried again: ${error.message}`),
    });
    subscriptions.set(name, subscription);
    return { subscribed: true };
  }

  function unsubscribe(name: string): boolean {
    subscriptions.get(name)?.stop();
    if (!subscriptions.delete(name)) return false;
    write({ event: "error", subscription: name, data: { message: "context canceled" } });
    return true;
  }

  async function perform(method: string, params: unknown): Promise<unknown> {
    if (method === "subscribe") return subscribe(params);
    if (method !== "unsubscribe") return await callMethod(relay, method, params);
    return { stopped: unsubscribe(parseParams(named, params).subscription) };
  }

  try {
    for await (const line of readLines(input, MAX_LINE_MIB * 1024 * 1024)) {
      if (line === OVERSIZED) throw new UserError(`a request was over ${MAX_LINE_MIB} MiB`);
      const request = parseJson(line);
      if (!isRecord(request)) {
        write({ error: { message: "invalid request: each line must be one JSON object" } });
        continue;
      }
      const { id, method = "", params } = request;
      while (running.size >= MAX_RUNNING && method !== "subscribe") await Promise.race(running);
      const answered: Promise<unknown> = perform(String(method), params).then(
        (result) => write({ id, result }),
        (error) => write({ id, error: { message: messageOf(error) } }),
      ).finally(() => running.delete(answered));
      running.add(answered);
    }
  } finally {
    await Promise.all(running);
    for (const name of subscriptions.keys()) unsubscribe(name);
  }
}
