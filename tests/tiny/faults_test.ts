import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Cursors } from "../../src/tiny/connector/cursors.ts";
import { openStore } from "../../src/tiny/connector/store.ts";
import { nowSeconds } from "../../src/tiny/event.ts";
import { Relay } from "../../src/tiny/mod.ts";
import { eventually } from "../support/processes.ts";
import { SEEDED } from "../support/properties.ts";
import { Rooms } from "./connector_harness.ts";

const MESSAGES = 1000;
const FAULTS = ["kill connector", "kill gateway", "drop sockets", "close subscriptions"];

Deno.test("through kills, drops and CLOSEDs, every message is handed over, in order", async () => {
  await using t = new Rooms();
  /** Each conversation's messages whose turns have not finished, oldest first. */
  const owed = Array.from({ length: 20 }, () => []);
  const finished = new Set();
  const violations = [];
  let gateway = 0;
  /** As in the adapter, a turn is held until the connector has recorded its end. */
  let held = new Set();

  async function finish(connector, turn) {
    const { error } = await connector.call("finished", { turn, delivery: "success" });
    if (error) return;
    held.delete(turn);
    finished.add(turn);
  }
  const last = new Map();
  function onMessage({ event, text, turn }, connector) {
    if (event !== "message") return;
    const queue = owed[parseInt(text)];
    if (finished.has(turn) || held.has(turn)) violations.push(`repeated ${text}`);
    // A turn that a dying gateway had is rightly given again.
    if (queue[0] === turn) queue.shift();
    else if (last.get(queue) !== turn) violations.push(`out of order: ${text}`);
    last.set(queue, turn);
    held.add(turn);
    setTimeout(() => finish(connector, turn), parseInt(turn[0], 16));
  }
  const connect = () => t.connect({ gateway: `${gateway}`, running: [...held], onMessage });

  let connector = await connect();
  const roots = owed.map((_, index) =>
    t.agent.sign({ kind: 11, tags: [], content: `${index}` }).id
  );
  const start = nowSeconds();
  const counts = owed.map(() => 0);
  const dice = fc.noBias(fc.tuple(fc.nat(owed.length - 1), fc.nat(25 * FAULTS.length - 1)));
  const inflicted = new Set();
  const rolls = await fc.sample(dice, { seed: SEEDED.seed, numRuns: MESSAGES });
  for (const [conversation, roll] of rolls) {
    const fault = FAULTS[roll];
    inflicted.add(fault);
    if (fault === "drop sockets") t.relay.sockets.drop();
    if (fault === "close subscriptions") t.relay.sockets.closeSubscriptions();
    if (fault?.startsWith("kill")) await connector.kill();

    // Conversations share each second, and within one the time gives the order.
    const { id } = t.ask(`${conversation}/${counts[conversation]}`, {
      room: conversation % 2 ? "build" : "ops",
      kind: 12,
      tags: [["e", roots[conversation]]],
      created_at: start + counts[conversation]++,
    });
    owed[conversation].push(id);
    await new Promise((resolve) => setTimeout(resolve, 4));
    if (!fault?.startsWith("kill")) continue;

    if (fault === "kill gateway") [gateway, held] = [gateway + 1, new Set()];
    const inherited = [...held];
    connector = await connect();
    await Promise.all(inherited.map((turn) => finish(connector, turn)));
  }

  await eventually(
    "every message",
    () => violations.length > 0 || (owed.flat().length === 0 && held.size === 0),
  );
  assert.deepEqual(violations, []);
  assert.ok(FAULTS.every((fault) => inflicted.has(fault)));
  await connector.end();
  using store = openStore(t.machine.hermesHome, new Relay(t.relay.url, t.agent));
  assert.deepEqual(store.all("SELECT id FROM inbox"), []);
});

Deno.test("pruning forgets old ids, and still admits none of them twice", async () => {
  await using t = new Rooms();
  using store = openStore(t.machine.hermesHome, new Relay(t.relay.url, t.agent));
  const cursors = new Cursors(store);
  const start = nowSeconds() - 100_000;
  cursors.watch(["build"], { floor: start, newest: start, seen: [["imported", start]] });
  const events = Array.from(
    { length: 1000 },
    (_, i) => ({ id: `${i}`, created_at: start + 100 * i }),
  );
  store.transaction(() => assert.ok(events.every((event) => cursors.markSeen("build", event))));
  cursors.advance("build", events.at(-1).created_at);
  cursors.prune();
  assert.equal(store.all("SELECT id FROM seen").length, 37);
  assert.ok(!events.some((event) => cursors.markSeen("build", event)));
});
