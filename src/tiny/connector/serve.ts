/** The connector's process: the adapter's calls in, their answers and notifications out. */
import * as z from "zod";
import { messageOf, UserError } from "../../core/errors.ts";
import { OVERSIZED, readLines } from "../../core/json_lines.ts";
import { parseJson } from "../../core/validate.ts";
import type { Identity } from "../identity.ts";
import { type Method, method, parseParams } from "../methods.ts";
import { Relay } from "../relay/relay.ts";
import type { Lines } from "../rpc.ts";
import { listen } from "./listen.ts";
import { assemble, type Parts } from "./parts.ts";
import type { Notification } from "./session.ts";
import { resolveSettings, sourcesSchema } from "./settings.ts";
import { lockPaths } from "./shared_files.ts";
import { speechMethods } from "./speech.ts";
import { openStore } from "./store.ts";
import { reportSchema, Turns } from "./turns.ts";

const MAX_LINE_MIB = 48;
const MISMATCH = "The adapter in Hermes does not match this Satchel. Run `satchel install`.";

const callSchema = z.object({ id: z.number(), method: z.string(), params: z.unknown().optional() });
const openingSchema = sourcesSchema.extend({
  protocol: z.literal(1, MISMATCH),
  hermes_home: z.string(),
  gateway: z.string(),
});

/**
 * Serves until the input ends. `open` is enough for sending. `start` begins to listen, and the
 * adapter calls it only while it holds the identity's locks.
 */
export async function serveConnector(identity: Identity, lines: Lines): Promise<void> {
  let opened: { parts: Parts; methods: Record<string, Method<Parts>> } | undefined;

  async function perform(name: string, params: unknown): Promise<unknown> {
    if (name === "open" && !opened) {
      const parts = open(identity, parseParams(openingSchema, params), lines);
      opened = { parts, methods: { ...speechMethods(), ...gatewayMethods(new Turns(parts)) } };
      return null;
    }
    if (!opened || !Object.hasOwn(opened.methods, name)) throw new UserError(MISMATCH);
    return await opened.methods[name]!(opened.parts, params);
  }

  for await (const line of readLines(lines.input, MAX_LINE_MIB * 1024 * 1024)) {
    const call = line === OVERSIZED ? undefined : callSchema.safeParse(parseJson(line)).data;
    if (!call) throw new UserError(MISMATCH);
    perform(call.method, call.params).then(
      (result) => lines.write({ id: call.id, result: result ?? null }),
      (error) => lines.write({ id: call.id, error: messageOf(error) }),
    );
  }
}

function open(
  identity: Identity,
  opening: z.output<typeof openingSchema>,
  { write, log }: Lines,
): Parts {
  const { hermes_home: hermesHome, gateway } = opening;
  const settings = resolveSettings(opening);
  const relay = new Relay(settings.relayUrl, identity);
  // Deferred, so that the adapter hears of nothing whose transaction is still open.
  const notify = (notification: Notification) =>
    queueMicrotask(() => write({ id: 0, ...notification }));
  return assemble({
    hermesHome,
    gateway,
    settings,
    relay,
    store: openStore(hermesHome, relay),
    notify,
    log,
  });
}

function gatewayMethods(turns: Turns): Record<string, Method<Parts>> {
  return {
    locks: ({ hermesHome, settings, relay }) =>
      lockPaths(hermesHome, settings.relayUrl, relay.identity.pubkey),
    start: method(z.object({ running: z.array(z.string()) }), (parts, { running }) => {
      parts.settings.warnings.forEach((warning) => parts.log(warning));
      turns.recover(running);
      parts.cards.recover();
      listen(parts, turns);
    }),
    started: method(z.object({ turn: z.string() }), (_, { turn }) => turns.started(turn)),
    finished: method(reportSchema, (_, report) => turns.finished(report)),
    answered: method(
      z.object({ ref: z.string(), was_awaited: z.boolean() }),
      ({ cards }, { ref, was_awaited }) => cards.settle(ref, was_awaited),
    ),
  };
}
