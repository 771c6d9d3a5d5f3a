import assert from "node:assert/strict";
import { quotaSpent, refuse } from "../fakes/lair.ts";
import { Desk, numbersIn, range } from "./desk.ts";

Deno.test("a conversation that never stops gets its mail for days, within the quota", async () => {
  await using desk = new Desk();
  const seen = [];
  for (const day of [1, 2]) {
    const before = desk.lair.requests.length;
    for (const step of range(0, 239)) {
      if (step % 20 === 0) desk.lair.deliver();
      const turn = await desk.begin();
      seen.push(...turn.numbers);
      await turn.end();
      if (step === 120) await desk.restart();
      if (step === 237) assert.ok(desk.lair.requests.length - before <= 85);
      desk.pass(6);
    }
    assert.deepEqual(seen, range(1, 12 * day));
  }
});

Deno.test("reading stops short of the quota, which leaves room to send", async () => {
  await using desk = new Desk({ mail_requests_per_day: 20 }, { requestsPerDay: 20 });
  desk.lair.deliverMany(30);
  assert.deepEqual((await desk.drain()).flatMap(numbersIn), range(1, 16));
  assert.match((await desk.read()).notes.join(), /used up until 2030-01-02T00:00:00Z/);
  const statuses = [];
  for (const n of range(1, 4)) statuses.push((await desk.send({ subject: `No. ${n}` })).status);
  assert.deepEqual(statuses, ["sent", "sent", "sent", "queued"]);
  assert.equal(desk.lair.requests.splice(0).length, 20);

  desk.pass(24 * 60);
  assert.deepEqual((await desk.drain()).flatMap(numbersIn), range(17, 30));
  assert.equal(desk.lair.sent.length, 4);
});

Deno.test("a model that keeps listing cannot use up the day", async () => {
  await using desk = new Desk();
  for (const _ of range(1, 60)) await desk.read();
  assert.equal(desk.lair.requests.length, 43);
  assert.match((await desk.read()).notes[0], /To save requests/);
});

Deno.test("a server that hangs is waited for once, and its mail comes when it wakes", async () => {
  await using desk = new Desk();
  desk.lair.deliver();
  const stall = desk.lair.stall("list");
  const first = await desk.begin("one");
  assert.ok(first.context === "" && first.receipt.patienceMs < 100);
  assert.equal((await desk.begin("two")).receipt.patienceMs, 0);
  stall.resume();
  await desk.mailbox.idle();
  assert.deepEqual((await desk.begin("three")).numbers, [1]);
  assert.deepEqual(desk.lair.requests, ["list", "fetch"]);
});

Deno.test("a failing server is asked less and less, and not at all past its quota", async () => {
  await using desk = new Desk();
  desk.lair.faults.list = () => refuse(500, "internal");
  for (const _ of range(1, 60)) {
    await desk.catchUp();
    desk.pass(1);
  }
  assert.equal(desk.lair.requests.length, 6);
  const { problem, receipt } = await desk.begin();
  assert.deepEqual([problem, receipt.patienceMs], [
    "AgentLair answered 500 (internal: Refused).",
    0,
  ]);

  desk.lair.faults.list = () => quotaSpent("daily_limit_exceeded");
  for (const _ of range(1, 22)) {
    desk.pass(60);
    await desk.catchUp();
  }
  assert.equal(desk.lair.requests.length, 7);
  delete desk.lair.faults.list;
  desk.lair.deliver();
  desk.pass(60);
  assert.deepEqual(numbersIn(await desk.turn()), [1]);
});

Deno.test("a full disk is reported, does not use up the day, and loses no mail", async () => {
  await using desk = new Desk();
  const { store } = desk.mailbox;
  const { page_count } = store.get("PRAGMA page_count");
  store.get(`PRAGMA max_page_count = ${page_count + 5}`);
  desk.lair.deliver({ body: "word ".repeat(20_000) });
  for (const _ of range(1, 5)) await desk.catchUp();
  assert.deepEqual(desk.lair.requests, ["list", "fetch"]);
  assert.match((await desk.begin()).problem, /mail\.db.*Free some disk space/);
  assert.match((await desk.read()).notes.join(), /Free some disk space/);

  await desk.restart();
  desk.pass(5);
  assert.deepEqual(numbersIn(await desk.turn()), [1]);
});
