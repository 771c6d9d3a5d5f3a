import assert from "node:assert/strict";
import { join } from "node:path";
import { hashedName } from "../../src/tiny/connector/shared_files.ts";
import { nowSeconds } from "../../src/tiny/event.ts";
import { eventually } from "../support/processes.ts";
import { Rooms } from "./connector_harness.ts";

Deno.test("a first run starts now, and the gate can be turned off but not the user list", async () => {
  await using t = new Rooms();
  Object.assign(t.env, {
    TINY_REQUIRE_MENTION: "Off",
    TINY_CHANNELS: "",
    TINY_ALLOWED_USERS: t.alice.pubkey,
  });
  t.ask("history", { created_at: nowSeconds() - 5 });
  const connector = await t.connect();
  t.relay.say(t.bob, "not allowed", { to: t.agent });
  t.ask("expired", { tags: [["expiration", "soon"]] });
  await connector.handed(t.relay.say(t.alice, "unaddressed", { room: "ops" }));
  assert.deepEqual(connector.texts, ["unaddressed"]);
});

Deno.test("tinyagent's cursor is imported, and a backlog of any age runs oldest first", async () => {
  await using t = new Rooms();
  const cursor = nowSeconds() - 30 * 86_400;
  t.ask("before the window", { created_at: cursor - 400 });
  const handled = t.ask("handled", { created_at: cursor });
  const backlog = [-200, 0, 1000, 900_000].map((gap) =>
    t.ask(`${gap}`, { created_at: cursor + gap })
  );
  const name = hashedName(t.relay.url, t.agent.pubkey, "build", "ops");
  const saved = { floor: cursor - 9000, cursor, seen: { [handled.id]: cursor }, attempts: {} };
  t.machine.write(
    { [`state/tinyagent/${name}.json`]: JSON.stringify(saved) },
    t.machine.hermesHome,
  );

  const first = await t.connect();
  for (const event of backlog) await first.finish(event);
  assert.deepEqual(first.texts, ["-200", "0", "1000", "900000"]);
  await first.kill();
  const second = await t.connect({ gateway: "second" });
  await second.handed(t.ask("new"));
  assert.deepEqual(second.texts, ["new"]);
});

Deno.test("a damaged cursor is reported, and the locks have tinyagent's names", async () => {
  await using t = new Rooms();
  const [url, key] = ["https://relay.example.test", "a".repeat(64)];
  assert.deepEqual([
    hashedName(url, key),
    hashedName(url, key, "build\0ops"),
    hashedName(url, key, ""),
  ], [
    "502df0a079be79a53906b260",
    "41531ea1fc329ab582edba91",
    "c939a728a12f25325bd7eef2",
  ]);
  t.env.TINY_RELAY_URL = t.relay.url.replace("http", "ws");
  const name = hashedName(t.env.TINY_RELAY_URL, t.agent.pubkey, "build", "ops");
  t.machine.write({ [`state/tinyagent/${name}.json`]: "{" }, t.machine.hermesHome);
  const connector = await t.connect();
  assert.deepEqual(
    await connector.result("locks"),
    [t.env.TINY_RELAY_URL, t.relay.url, `${t.relay.url}/`]
      .map((url) =>
        join(t.machine.hermesHome, `state/tinyagent/locks/${hashedName(url, t.agent.pubkey)}.lock`)
      ),
  );
  await connector.end();
  assert.match(await connector.stderr, /cursor .* is damaged/);
});

Deno.test("a refused message is retried three times, and holds its place meanwhile", async () => {
  await using t = new Rooms();
  const connector = await t.connect({
    onMessage: ({ text, turn }, connector) =>
      text === "refused" && connector.call("finished", { turn, delivery: "refused" }),
  });
  const refused = t.ask("refused");
  await connector.handed(refused);
  await connector.handed(t.ask("next"));
  assert.deepEqual(connector.texts, ["refused", "refused", "refused", "refused", "next"]);
  await t.relay.next({ "#e": [refused.id] }, /not answered: Hermes kept refusing it/);
});

Deno.test("a command reaches a running turn at once, and other text waits for it", async () => {
  await using t = new Rooms();
  const connector = await t.connect();
  const first = t.ask("first");
  await connector.handed(first);
  const second = t.ask("second");
  assert.equal((await connector.handed(t.ask(`@${t.agent.pubkey} /status`))).is_urgent, true);
  await connector.finish(first);
  await connector.handed(second);
  assert.deepEqual(connector.texts, ["first", "/status", "second"]);
});

Deno.test("only our own ending or the requester's cancel keeps a task from running", async () => {
  await using t = new Rooms();
  await (await t.connect()).end();
  const task = (name) => t.ask(name, { kind: 43001, tags: [["p", t.bob.pubkey]] });
  const end = (user, kind, ...requests) =>
    t.relay.say(user, "", { kind, to: t.alice, tags: requests.map(({ id }) => ["e", id]) });
  const [ended, cancelled, cited, shared] = ["ended", "cancelled", "cited", "shared"].map(task);
  end(t.agent, 43004, ended, cited);
  end(t.alice, 43005, cancelled);
  end(t.bob, 43004, shared);
  const connector = await t.connect();
  for (const request of [cited, shared]) await connector.finish(request);
  await connector.handed(task("last"));
  assert.deepEqual(connector.texts.sort(), ["cited", "last", "shared"]);
});

Deno.test("a task that keeps taking the gateway down is ended, once", async () => {
  await using t = new Rooms();
  let connector = await t.connect();
  const task = t.ask("poison", { kind: 43001 });
  for (let life = 1; life <= 5; life++) {
    await connector.handed(task);
    await connector.result("started", { turn: task.id });
    await connector.kill();
    connector = await t.connect({ gateway: `life ${life}` });
  }
  await t.relay.next({ kinds: [43006] }, /stopped 5 times/);
  await connector.result("finished", { turn: task.id, delivery: "success" });
  await connector.send("after");
  assert.deepEqual(t.relay.find({ "#e": [task.id] }).map((event) => event.kind), [43002, 43006]);
});

Deno.test("a refused room stops no other, and doctor names it", async () => {
  await using t = new Rooms();
  t.env.TINY_CHANNELS = "ops,attic,build,Lobby";
  t.relay.rules.closedRooms.add("ops");
  t.relay.rules.grant(t.agent.pubkey, { rooms: ["ops", "attic", "build"] });
  const connector = await t.connect();
  await connector.handed(t.ask("hello"));
  assert.match(
    (await connector.call("send", { call: "a", room: "attic", role: "final", text: "x" })).error,
    /unknown room/,
  );
  assert.equal((await connector.send("hi")).is_queued, false);
  await eventually(
    "the status",
    () => connector.received.findLast((line) => line.event === "status").connected,
  );

  t.machine.write({ "config.yaml": "" }, t.machine.hermesHome);
  const env = { ...t.env, TINY_PRIVATE_KEY: t.agent.secret };
  const { checks } = JSON.parse((await t.machine.satchel(["doctor", "--json"], { env })).stdout);
  const lines = checks.map(({ status, name, detail }) => `${status} ${name}: ${detail}`).join("\n");
  for (
    const line of [
      /warn tiny settings: "Lobby"/,
      /ok tiny: .* accepts/,
      /fail tiny room ops: .*closed/,
      /fail tiny room attic: not found/,
      /fail tiny room Lobby: not in the grant/,
      /ok tiny room build/,
    ]
  ) assert.match(lines, line);
});
