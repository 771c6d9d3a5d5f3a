import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Pacer } from "../../src/tiny/connector/pacer.ts";
import { nowSeconds } from "../../src/tiny/event.ts";
import { AGENT_KINDS } from "../fakes/relay_rules.ts";
import { eventually } from "../support/processes.ts";
import { SEEDED } from "../support/properties.ts";
import { Rooms } from "./connector_harness.ts";

Deno.test("a message is signed once, through lost receipts, a crash and a repeated call", async () => {
  await using t = new Rooms();
  const first = await t.connect();
  t.relay.intercept = async (route, proceed) => {
    const response = await proceed();
    return route === "/events" ? new Response("receipt lost", { status: 502 }) : response;
  };
  const { id, is_queued } = await first.send("once", { call: "same" });
  await first.send("twice");
  await first.send("twice");
  assert.ok(is_queued);
  await first.kill();

  t.relay.intercept = (_route, proceed) => proceed();
  const second = await t.connect();
  assert.equal((await second.send("once", { call: "same" })).id, id);
  await eventually("all three", () => t.relay.events.length === 3);
  assert.deepEqual(t.relay.events.map((event) => event.content), ["once", "twice", "twice"]);
  assert.ok(t.relay.attempts.filter(({ event }) => event.id === id).length > 1);
});

Deno.test("at a low rate edits merge and typing yields, so the final words get through", async () => {
  await using t = new Rooms();
  t.relay.rules.grant(t.agent.pubkey, { rate: 8 });
  const connector = await t.connect();
  const { id } = await connector.send("0", { role: "draft" });
  const edit = (text, is_final) => connector.result("edit", { room: "build", id, text, is_final });
  for (let i = 1; i <= 30; i++) await connector.send(`${i}`, { role: "tool" });
  for (let i = 1; i <= 30; i++) await edit(`edit ${i}`, false);
  await connector.result("typing", { room: "build" });
  await edit("whole", true);
  await connector.send("final");
  await t.relay.next({}, /final/);

  const sent = t.relay.attempts.map(({ event, accepted }) => accepted && event.content);
  assert.deepEqual(sent, ["0", "1", "2", "3", "4", "5", "whole", "final"]);
});

Deno.test("a stream's edits have rising times that keep to the clock, and the last one arrives", async () => {
  await using t = new Rooms();
  const connector = await t.connect();
  const { id } = await connector.send("0", { role: "draft" });
  for (let i = 1; i <= 100; i++) {
    await connector.result("edit", { room: "build", id, text: `${i}`, is_final: false });
  }
  await t.relay.next({ kinds: [40003] }, /^100$/);
  const times = t.relay.find({ kinds: [40003] }).map((event) => event.created_at);
  assert.deepEqual(times, [...new Set(times)].sort());
  assert.ok(times.at(-1) <= nowSeconds());
});

Deno.test("a rate that someone else has spent, or a paused grant, only delays a reply", async () => {
  await using t = new Rooms();
  t.relay.rules.grant(t.agent.pubkey, { rate: 1 });
  t.relay.say(t.agent, "sent by another program");
  const connector = await t.connect();
  assert.ok((await connector.send("patient")).is_queued);
  t.relay.rules.grant(t.agent.pubkey, { state: "paused" });
  await eventually(
    "the second refusal",
    () => t.relay.attempts.some(({ message }) => /paused/.test(message)),
  );
  t.relay.rules.grant(t.agent.pubkey);
  await connector.kill();
  await t.connect();
  await t.relay.next({}, /patient/);
});

Deno.test("the agent deletes only its own messages, by whichever kind its grant has", async () => {
  await using t = new Rooms();
  const connector = await t.connect();
  const remove = ({ id }) => connector.call("delete", { room: "build", id });
  assert.match((await remove(await connector.send("kept"))).error, /needs kind 5 or 9005/);
  assert.match((await remove(t.relay.say(t.bob, "theirs"))).error, /no such message/);
  for (const kinds of [[9005], [5, 9005]]) {
    t.relay.rules.grant(t.agent.pubkey, { kinds: [...AGENT_KINDS, ...kinds] });
    const message = await connector.send("oops");
    await remove(message);
    assert.equal((await t.relay.next({ "#e": [message.id] })).kind, kinds[0]);
  }
  await connector.handed(t.ask("still listening"));
});

Deno.test("no mix of events exceeds the rate, or leaves no room for a reply", async () => {
  const steps = fc.array(fc.tuple(fc.constantFrom("essential", "minor", "typing"), fc.nat(5000)), {
    size: "large",
  });
  await fc.assert(
    fc.property(fc.integer({ min: 3, max: 30 }), steps, (rate, steps) => {
      const pacer = Object.assign(new Pacer(), { rate });
      let now = 0;
      const sent = [];
      for (const [priority, gap] of steps) {
        now += gap;
        if (!pacer.allows(priority, now)) continue;
        pacer.spend(now);
        sent.push(now);
        const used = sent.filter((time) => time > now - 60_000).length;
        assert.ok(used <= (priority === "essential" ? rate : rate - 2));
      }
    }),
    SEEDED,
  );
});
