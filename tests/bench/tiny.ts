import assert from "node:assert/strict";
import { verifyEvent } from "nostr-tools/pure";
import { nowSeconds } from "../../src/tiny/event.ts";
import { FakeRelay } from "../fakes/relay.ts";
import { connectMcp } from "../mcp/client.ts";
import { Machine, SATCHEL } from "../support/machine.ts";
import { Rooms } from "../tiny/connector_harness.ts";
import { LineClient } from "../tiny/line_client.ts";
import { compare, describeStore, pause, timed } from "./measure.ts";

/** Signed messages with one second each, the last of them from now. */
function history(author, count: number) {
  const start = nowSeconds() - count;
  return Array.from(
    { length: count },
    (_, n) =>
      author.sign({
        kind: 9,
        content: `Message ${n}`,
        tags: [["h", "build"]],
        created_at: start + n,
      }),
  );
}

export const SPEED = {
  async catchup() {
    using machine = new Machine();
    await using relay = new FakeRelay();
    relay.events.push(...history(relay.addMember(), 10_000));
    const env = { TINY_PRIVATE_KEY: relay.addAgent().secret };
    const text = JSON.stringify(relay.events);
    await compare("catching up on 10,000 events, beside verifying them in JavaScript", {
      target: 0.7,
      rounds: 5,
      ours: () =>
        timed(async () => {
          await using rpc = new LineClient(
            machine.spawn([SATCHEL, "rpc", "--relay", relay.url], { env }),
          );
          let count = 0;
          await new Promise((resolve) => {
            rpc.onMessage = ({ event }) => event === "event" && ++count === 10_000 && resolve();
            rpc.call("subscribe", { subscription: "all", filter: { kinds: [9] } });
          });
        }),
      theirs: () => timed(() => Promise.resolve(assert.ok(JSON.parse(text).every(verifyEvent)))),
    });
  },

  async facade() {
    using machine = new Machine();
    await using relay = new FakeRelay();
    relay.intercept = (_route, proceed) => pause(100).then(proceed);
    machine.env.TINY_PRIVATE_KEY = relay.addAgent().secret;
    await using mcp = await connectMcp(machine, ["--relay", relay.url]);
    const calls = (length: number) => () =>
      timed(() =>
        Promise.all(
          Array.from({ length }, async () => assert.ok(!(await mcp.call("list_rooms")).isError)),
        )
      );
    await compare("32 facade calls to a relay that takes 100 ms, beside one", {
      target: 3,
      ours: calls(32),
      theirs: calls(1),
    });
  },
};

export const SOAK = {
  async relay() {
    await using rooms = new Rooms();
    const { relay, machine, alice, agent } = rooms;
    let finished = 0;
    const connector = await rooms.connect({
      async onMessage({ event, turn }, connector) {
        if (event !== "message") return;
        await connector.call("finished", { turn, delivery: "success" });
        finished++;
        connector.received.length = 0;
      },
    });
    const deadline = Date.now() + 20 * 60_000;
    for (let sent = 0; sent < 100_000 && Date.now() < deadline;) {
      const ms = await timed(async () => {
        for (const end = sent + 20_000; sent < end && Date.now() < deadline;) {
          for (let n = 0; n < 500; n++, sent++) {
            const tags = [["h", "build"], ["p", agent.pubkey], [
              "e",
              String(n % 32).padStart(64, "0"),
              "",
              "root",
            ]];
            relay.sockets.broadcast(alice.sign({ kind: 12, content: `Message ${sent}`, tags }));
          }
          while (finished < sent && Date.now() < deadline) await pause(5);
        }
      });
      console.log(
        `relay events ${finished}: ${(ms / 20_000).toFixed(1)} ms each; ${
          describeStore(machine, connector.child.pid)
        }`,
      );
    }
  },
};
