import assert from "node:assert/strict";
import { nowSeconds } from "../../src/tiny/event.ts";
import { attachmentsOf, fetchAttachment, upload } from "../../src/tiny/relay/attachments.ts";
import { Relay } from "../../src/tiny/relay/relay.ts";
import { FakeRelay, newUser } from "../fakes/relay.ts";
import { serve } from "../support/loopback.ts";
import { Machine } from "../support/machine.ts";
import { PYTHON, testNeeding } from "../support/needs.ts";
import { eventually } from "../support/processes.ts";
import { LineClient } from "./line_client.ts";

function watch(client: Relay, filter) {
  const seen = { texts: [], times: [], lives: 0, downs: [] };
  const subscription = client.subscribe(filter, {
    live: () => seen.lives++,
    down: (error) => seen.downs.push(error.message),
    events(events) {
      seen.texts.push(...events.map((event) => event.content));
      seen.times.push(...events.map((event) => event.created_at));
    },
  });
  return Object.assign(seen, {
    count: (count) => eventually(`${count} events`, () => seen.texts.length >= count),
    [Symbol.dispose]: () => subscription.stop(),
  });
}

const note = (user, content, created_at?, kind = 9) =>
  user.sign({ kind, tags: [["h", "build"]], content: String(content), created_at });

Deno.test("a catch-up is whole and oldest first, through crowded seconds and hidden pages", async () => {
  await using relay = new FakeRelay();
  const alice = relay.addMember();
  const start = nowSeconds() - 9000;
  const timeOf = (i) => start + (i < 300 ? i : i < 1000 ? 300 : i);
  for (let i = 0; i < 1700; i++) relay.events.push(note(alice, i, timeOf(i)));
  for (const { id } of relay.events.slice(1100)) relay.sockets.hidden.add(id);
  using client = new Relay(relay.url, alice);
  using seen = watch(client, { kinds: [9] });
  await seen.count(1100);
  assert.equal(new Set(seen.texts).size, 1100);
  assert.deepEqual(seen.times, seen.times.toSorted());
});

Deno.test("a history too large for the relay's queue is read in smaller pages", async () => {
  await using relay = new FakeRelay();
  const alice = relay.addMember();
  for (let i = 1; i <= 200; i++) relay.events.push(note(alice, i, i));
  relay.sockets.queueBytes = 30_000;
  using client = new Relay(relay.url, alice);
  using seen = watch(client, {});
  await seen.count(200);
  assert.deepEqual(seen.downs, []);
});

Deno.test("one socket serves all, and neither a CLOSED nor a refused room disturbs it", async () => {
  await using relay = new FakeRelay();
  const alice = relay.addMember();
  relay.rules.closedRooms.add("ops");
  using client = new Relay(relay.url, alice);
  using build = watch(client, { "#h": ["build"] });
  using ops = watch(client, { "#h": ["ops"] });
  for (let round = 1; round <= 8; round++) {
    await eventually("the subscription", () => build.lives >= round);
    relay.sockets.closeSubscriptions();
    relay.say(alice, `round ${round}`);
    assert.equal((await client.query([{ kinds: [9] }])).length, round);
  }
  await build.count(8);
  assert.deepEqual([build.texts.length, build.downs, relay.sockets.opened], [8, [], 1]);
  assert.match(ops.downs[0], /room ops is closed/);
});

Deno.test("a silent socket is replaced, and what was missed arrives once", async () => {
  await using relay = new FakeRelay();
  const alice = relay.addMember();
  using client = new Relay(relay.url, alice, 300);
  using seen = watch(client, { kinds: [9] });
  const { created_at } = relay.say(alice, "before");
  await seen.count(1);
  relay.sockets.silent = true;
  relay.say(alice, "same second", { created_at });
  relay.say(alice, "slow clock", { created_at: created_at - 100 });
  await eventually("the loss", () => seen.downs.some((reason) => /stopped answering/.test(reason)));
  relay.sockets.silent = false;
  await seen.count(3);
  assert.deepEqual(seen.texts, ["before", "slow clock", "same second"]);
});

Deno.test("a limit bounds the first history, and not what was missed later", async () => {
  await using relay = new FakeRelay();
  const alice = relay.addMember();
  for (const age of [30, 20, 10]) relay.say(alice, `${age}`, { created_at: nowSeconds() - age });
  using client = new Relay(relay.url, alice);
  using seen = watch(client, { limit: 1 });
  await seen.count(1);
  relay.sockets.drop();
  for (const text of ["a", "b"]) relay.say(alice, text);
  await seen.count(3);
  assert.deepEqual(seen.texts.sort(), ["10", "a", "b"]);
});

Deno.test("forged, unasked, oversized and malformed frames are skipped", async () => {
  await using relay = new FakeRelay();
  const alice = relay.addMember();
  using client = new Relay(relay.url, alice);
  using seen = watch(client, { kinds: [9] });
  relay.say(alice, "first");
  await seen.count(1);
  const good = note(alice, "good");
  const bad = [
    { ...good, content: "forged" },
    { ...good, id: "" },
    { ...good, tags: null },
    note(alice, "unasked", 0, 1),
    note(alice, "x".repeat(2_000_000)),
    null,
  ];
  for (const event of bad) relay.sockets.sendRaw((id) => JSON.stringify(["EVENT", id, event]));
  for (const junk of ["{", "[]", "7", '["EVENT"]', Uint8Array.of(1)]) {
    relay.sockets.sendRaw(() => junk);
  }
  relay.publish(good);
  await seen.count(2);
  assert.deepEqual([seen.texts, seen.downs, relay.sockets.opened], [["first", "good"], [], 1]);
});

Deno.test("a refused AUTH and a members-only relay are reported with their reasons", async () => {
  await using relay = new FakeRelay();
  using client = new Relay(relay.url, newUser());
  relay.rules.clockOffset = 5000;
  await assert.rejects(client.query([{}]), /relay rejected AUTH: invalid/);
  Object.assign(relay.rules, { clockOffset: 0, read: "members" });
  await assert.rejects(client.query([{}]), /query closed: .*members-only/);
});

Deno.test("a redirect gets a fresh proof within the origin, and none outside it", async () => {
  await using relay = new FakeRelay();
  await using elsewhere = serve(() => new Response());
  const client = new Relay(relay.url, relay.addMember());
  const target = relay.attach("a.txt", "moved")[1].slice(4);
  const moves = { "/near": target, "/far": elsewhere.url };
  relay.intercept = (route, proceed) =>
    moves[route] ? Response.redirect(moves[route], 307) : proceed();
  assert.equal((await client.send("/near")).body.toString(), "moved");
  await assert.rejects(client.send("/far"), /another origin/);
  assert.deepEqual(elsewhere.paths, []);
});

Deno.test("attachments are checked for origin, size and hash", async () => {
  await using relay = new FakeRelay();
  await using elsewhere = serve(() => new Response("hello"));
  const client = new Relay(relay.url.replace("http", "ws"), relay.addMember());
  const [file] = attachmentsOf({ tags: [[...relay.attach("a b.txt", "hello"), "size 9"]] });
  assert.equal(file.filename, "a b.txt");
  for (const url of [file.url, new URL(file.url).pathname]) {
    assert.equal((await fetchAttachment(client, { ...file, url })).toString(), "hello");
  }
  const refused = (change, why) =>
    assert.rejects(fetchAttachment(client, { ...file, ...change }), why);
  const foreign = [
    `${elsewhere.url}/r/team/media/${file.x}`,
    file.url.replace("team", "teams"),
    `${file.url}?a`,
  ];
  for (const url of foreign) await refused({ url }, /not stored on this relay/);
  await refused({ size: "6" }, /size/);
  await refused({ size: "99999999" }, /over 32 MiB/);
  await refused({ x: "0".repeat(64) }, /two hashes/);
  relay.files.get(file.x).data = Buffer.from("jello");
  await refused({}, /another hash/);
  relay.intercept = () => Response.json({ url: file.url, sha256: file.x });
  await assert.rejects(upload(client, { room: "build", data: Buffer.from("x") }), /other bytes/);
  assert.deepEqual(elsewhere.paths, []);
});

for (const flags of [[], ["--auth"]]) {
  testNeeding("Hermes")(`an independent relay can be queried and followed ${flags}`, async () => {
    using machine = new Machine();
    const script = `${import.meta.dirname}/independent_relay.py`;
    await using other = new LineClient(machine.spawn([PYTHON, script, ...flags]));
    const { url } = await other.next((line) => line.url);
    const alice = newUser();
    const start = nowSeconds() - 200;
    for (let i = 0; i < 100; i++) await other.call("publish", note(alice, i, start + i));
    using client = new Relay(url, alice);
    assert.deepEqual((await client.query([{ limit: 2 }])).map((e) => e.content), ["99", "98"]);
    using seen = watch(client, { kinds: [9] });
    await seen.count(100);
    await other.call("publish", note(alice, 100));
    await seen.count(101);
    assert.deepEqual(seen.texts, Array.from({ length: 101 }, (_, i) => `${i}`));
  });
}
