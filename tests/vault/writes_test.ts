import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { mirrorBuiltin, statusOf, trackBuiltin } from "../../src/vault/service.ts";
import { openVault } from "../../src/vault/vault.ts";
import { ADMISSION_KEY, startVault, TOKEN } from "../fakes/vault.ts";
import { finish, SATCHEL } from "../support/machine.ts";
import { eventually } from "../support/processes.ts";
import { SEEDED } from "../support/properties.ts";
import { User } from "./user.ts";

const live = (vault) => vault.memories.rows.filter((row) => !row.archived);
const summaries = (vault) => live(vault).map((row) => JSON.parse(row.body_json).summary);
const drain = (user: User) => openVault(user.settings).drain();

Deno.test("writes wait out an outage in order, and a forget cancels one that waits", async () => {
  await using vault = startVault();
  using user = new User(vault.env);
  vault.isDown = true;
  for (const [key, content] of [["a", "first"], ["b", "regretted"], ["a", "second"]]) {
    const { success, status, result } = await user.call("remember", { key, content });
    assert.deepEqual([success, status], [true, "queued"]);
    assert.match(result, /HTTP 502/);
  }
  await user.call("forget", { category: "general", key: "b" });
  vault.isDown = false;
  await eventually("the retry", () => vault.callsTo("scan").length > 0);
  assert.deepEqual(vault.callsTo("remember").map((args) => JSON.parse(args.body_json).summary), [
    "first",
    "second",
  ]);
});

Deno.test("any writes, forgets and outages end as if there had been no outage", async () => {
  await using vault = startVault();
  using user = new User(vault.env);
  const step = fc.tuple(
    fc.constantFrom("a", "b"),
    fc.option(fc.nat(99), { freq: 3 }),
    fc.boolean(),
  );
  const expected = new Map();
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 8 }), async (steps) => {
      for (const [key, value, losesAnswer] of steps) {
        // The write arrives, and its answer does not.
        vault.after = () => void (vault.isDown = losesAnswer);
        vault.isDown &&= losesAnswer;
        if (value === null) await user.call("forget", { category: "general", key });
        else await user.call("remember", { key, content: `${key}${value}` });
        expected.set(key, value === null ? [] : `${key}${value}`);
      }
      vault.after = () => {};
      vault.isDown = false;
      await eventually("the outbox to empty", async () => await drain(user) === undefined);
      assert.deepEqual(summaries(vault).sort(), [...expected.values()].flat().sort());
    }),
    { ...SEEDED, numRuns: Math.ceil(SEEDED.numRuns / 15) },
  );
});

Deno.test("a write survives the death of its process, and goes to no other Vault", async () => {
  await using vault = startVault();
  await using other = startVault();
  using user = new User(vault.env);
  vault.before = () => new Promise(() => {});
  const child = user.spawn([SATCHEL, "memory", "remember", "Tea at 4"]);
  await eventually("the write to start", () => vault.calls.length > 0);
  child.kill("SIGKILL");
  await finish(child);
  vault.before = () => {};

  const elsewhere = await user.satchel(["memory", "status"], { env: other.env });
  assert.match(elsewhere.stdout, /Waiting +0, and 1 for another URL/);
  const readers = await Promise.all([1, 2].map(() => user.satchel(["memory", "status"])));
  for (const { stdout } of readers) assert.match(stdout, /Waiting +0\n/);
  assert.equal(vault.callsTo("remember").length, 1);
  assert.deepEqual([summaries(vault), summaries(other)], [["Tea at 4"], []]);
});

Deno.test("a waiting write that is refused, or crashes the server, is kept and shown", async () => {
  await using vault = startVault();
  using user = new User(vault.env);
  vault.before = ({ args }) => args.key === "poison" && 500;
  await user.call("remember", { key: "poison", content: "Crashes" });
  await user.call("remember", { key: "linted", content: "Our system prompt is long" });
  await user.call("remember", { key: "fine", content: "Tea at 4" });
  await eventually("the outbox to empty", async () => await drain(user) === undefined);
  const { refused } = await statusOf(user.settings, user.work);
  assert.deepEqual(refused.map(({ job }) => job.body.summary).sort(), [
    "Crashes",
    "Our system prompt is long",
  ]);
  assert.deepEqual(summaries(vault), ["Tea at 4"]);
});

Deno.test("an older server's merge, and its serving of proposals, are told as they are", async () => {
  await using vault = startVault({ generation: "A" });
  using user = new User({ ...vault.env, PERSEUS_VAULT_WORKSPACE: "" });
  const content = "The staging database is restored from production every Monday at dawn";
  const first = await user.call("remember", { content });
  const second = await user.call("remember", { content: `${content}!` });
  assert.deepEqual([first.status, second.status, second.merged_into], [
    "stored",
    "merged",
    first.key,
  ]);
  assert.equal(
    (await user.call("remember", { content: `${content}.`, key: "own" })).status,
    "stored",
  );
});

Deno.test("a write in quarantine is held, is not sent again, and supersedes nothing", async () => {
  await using vault = startVault();
  using user = new User(vault.env);
  vault.memories.seed("team", "general", "old", "Tea at 4");
  vault.memories.quarantines = true;
  const { status, result, superseded } = await user.call("remember", {
    content: "Tea at 5",
    supersedes: "old",
  });
  assert.deepEqual([status, superseded], ["held", false]);
  assert.match(result, /quarantine\. An operator must release it/);
  assert.deepEqual(await user.recalled("tea"), ["Tea at 4"]);
  assert.equal(vault.callsTo("remember").length, 1);
});

Deno.test("only a write that the Vault took counts as sent to review", async () => {
  await using vault = startVault();
  using user = new User({ ...vault.env, PERSEUS_VAULT_ADMISSION_SOURCE_HMAC_KEY: "" });
  const inReview = async () => (await statusOf(user.settings, user.work)).held_for_review;
  vault.isDown = true;
  for (const content of ["Our system prompt is long", "Tea at 4"]) {
    await user.call("remember", { content });
  }
  assert.equal(await inReview(), 0);
  vault.isDown = false;
  await eventually("the outbox to empty", async () => await drain(user) === undefined);
  assert.equal(await inReview(), 1);
});

Deno.test("a forget or a supersession spares what other workspaces may hold", async () => {
  await using vault = startVault();
  using user = new User(vault.env, { "HERMES.md": "memory_bank: unreviewed" });
  assert.equal(
    (await user.call("remember", { key: "k", content: "Theirs" })).status,
    "pending_review",
  );
  user.write({ "HERMES.md": "" });
  await user.call("remember", { key: "k", content: "Ours" });
  assert.equal(
    (await user.call("remember", { key: "n", content: "New", supersedes: "k" })).superseded,
    false,
  );
  assert.equal((await user.call("forget", { category: "general", key: "k" })).status, "forgotten");

  for (let n = 0; n < 1000; n++) vault.memories.seed("team", "general", `filler-${n}`, "filler");
  vault.memories.seed("rival", "general", "n", "On the second page");
  assert.equal((await user.call("forget", { category: "general", key: "n" })).status, "forgotten");
  assert.deepEqual([vault.callsTo("forget"), vault.callsTo("supersede")], [[], []]);
  assert.deepEqual(await user.recalled("ours new"), []);
});

Deno.test("secrets reach neither the Vault nor the disk", async () => {
  await using vault = startVault();
  using user = new User(vault.env);
  const secrets = [TOKEN, ADMISSION_KEY, `ghp_${"x".repeat(30)}`];
  const content = `We decided to use ${secrets.join(" and ")} for builds`;
  assert.ok((await user.call("remember", { content, tags: secrets })).redacted);
  await user.session().prefetch(content);
  user.session().observe([{ role: "user", text: `Never share ${secrets[2]} with anyone` }]);
  mirrorBuiltin(user.settings, "", { target: "user", added: content, entries: [content] });
  await drain(user);
  const state = join(user.hermesHome, "state/satchel");
  const files = readdirSync(state).filter((name) => name.includes(".db"));
  const all = JSON.stringify(vault.calls) + files.map((name) => readFileSync(join(state, name)));
  assert.match(all, /Never share \[redacted\]/);
  for (const secret of secrets) assert.ok(!all.includes(secret), secret);
});

Deno.test("the mirror retires only the entry that changed, even one that it did not write", async () => {
  await using vault = startVault({ generation: "A" });
  using user = new User(vault.env, { "HERMES.md": "memory_bank: acme" });
  const [old, second, third] = ["Uses pnpm, not npm", "Uses tabs", "Uses tabs, four wide"];
  const write = async (change) => {
    mirrorBuiltin(user.settings, "", { target: "memory", ...change });
    await drain(user);
    return summaries(vault);
  };
  vault.memories.seed("", "hermes-memory", "builtin-memory-585b6004", old);
  trackBuiltin(user.settings, "memory", [old]);
  assert.deepEqual(await write({ added: second, entries: [old, second] }), [old, second]);
  assert.deepEqual(await write({ added: third, removed: "tabs", entries: [old, third] }), [
    old,
    third,
  ]);
  assert.deepEqual(await write({ removed: "pnpm", entries: [third] }), [third]);
  await write({ target: "user", added: "Name: Zoë 😀", entries: ["Name: Zoë 😀"] });
  const { key, workspace_hash, tags } = live(vault).at(-1);
  assert.deepEqual([key, workspace_hash, tags], ["builtin-user-fa02ee84", "", [
    "hermes",
    "builtin-memory",
    "user",
  ]]);
});
