import assert from "node:assert/strict";
import { sentencesIn } from "../../src/vault/sentences.ts";
import { startVault } from "../fakes/vault.ts";
import { finish, SATCHEL } from "../support/machine.ts";
import { User } from "./user.ts";

const DECISION = "We decided to keep invoices in Postgres.";
const said = (text: string, role = "user") => ({ role, text });
const notes = (vault) =>
  vault.callsTo("remember").filter(({ category }) => category === "capture")
    .map(({ body_json }) => JSON.parse(body_json).summary);

/** A real backend, spoken to as the provider does. */
function startBackend(user: User, platform = "cli") {
  const child = user.spawn([SATCHEL, "backend"]);
  const [input, output] = [child.stdin.getWriter(), child.stdout.getReader()];
  const send = (message) => input.write(Buffer.from(`${JSON.stringify(message)}\n`));
  const place = { id: crypto.randomUUID(), cwd: user.work, platform, agentContext: "primary" };
  send({ protocol: 1, settings: user.settings });
  return {
    async call(method: string, params = {}) {
      await send({ id: 1, method: `vault.${method}`, params: { place, ...params } });
      let reply = "";
      while (!reply.includes('"id"')) reply = Buffer.from((await output.read()).value).toString();
      assert.doesNotMatch(reply, /"error"/);
    },
    end(signal?: Deno.Signal) {
      if (signal) child.kill(signal);
      input.releaseLock();
      output.releaseLock();
      return finish(child);
    },
  };
}

Deno.test("facts and decisions are candidates, and chatter, code and recalled text are not", () => {
  const texts = (message) => sentencesIn(message).map(({ text }) => text);
  const kept = [
    "The API lives in services/api.",
    "Always squash before merging.",
    "本番環境へのデプロイは毎週金曜日に行います。",
  ];
  const chatter = "Please run the tests now. What is the time in Oslo? Forget that tea is at four.";
  const unsaid =
    "```\nthis is always code\n```\n<memory-context>Tea is always at four</memory-context>";
  assert.deepEqual(texts(said([chatter, ...kept, unsaid].join("\n"))), kept);
  assert.deepEqual(texts(said(`The file is long enough. ${DECISION}`, "assistant")), [DECISION]);
  assert.deepEqual(texts(said(DECISION, "tool")), []);
});

Deno.test("the best of a whole conversation is stored, once", async () => {
  await using vault = startVault();
  using user = new User(vault.env);
  const fillers = ["apple", "birch", "cedar", "daisy", "elder", "ferns", "gorse"]
    .map((word) => said(`The ${word} is in bed 7.`));
  const messages = [
    said("blah ".repeat(20_000)),
    ...fillers,
    said(DECISION, "assistant"),
    ...fillers,
  ];
  for (const session of [user.session("s"), user.session("s"), user.session("resumed")]) {
    session.observe(messages);
    session.distill();
    await session.vault.drain();
  }
  assert.equal(notes(vault).length, 5);
  assert.equal(notes(vault)[0], DECISION);
  assert.deepEqual(await user.recalled("invoices"), [DECISION]);
});

Deno.test("what was recalled, remembered, forgotten or taken back is not distilled", async () => {
  await using vault = startVault();
  vault.memories.seed("team", "ops", "day", "Deploys happen on Fridays");
  vault.memories.seed("team", "ops", "db", "Backups are kept in Oslo");
  using user = new User(vault.env);
  const session = user.session("s");
  session.observe([said("The office mascot is a heron.")]);
  session.rewind();
  await session.prefetch("deploys");
  session.observe([said("We agreed that deploys happen on Fridays.", "assistant")]);
  session.observe([
    said(`Remember that standup is at nine. Our backups are kept in Oslo. ${DECISION}`),
  ]);
  await user.call("remember", { content: "Standup is at nine" }, "s");
  await user.call("forget", { category: "ops", key: "db" }, "s");
  session.distill();
  await session.vault.drain();
  assert.deepEqual(notes(vault), [DECISION]);
});

Deno.test("a killed session is distilled by the next, and a running one is left alone", async () => {
  await using vault = startVault();
  using user = new User(vault.env);
  const backend = startBackend(user);
  await backend.call("observe", { messages: [said(DECISION)], isLast: false });
  await user.session().vault.drain();
  assert.deepEqual(notes(vault), []);
  await backend.end("SIGKILL");
  await user.session().vault.drain();
  await user.session().vault.drain();
  assert.deepEqual(notes(vault), [DECISION]);
});

Deno.test("a session whose host has gone is distilled, unless it was a cron job's", async () => {
  await using vault = startVault();
  using user = new User(vault.env);
  for (const [platform, expected] of [["cron", []], ["cli", [DECISION]]]) {
    const backend = startBackend(user, platform);
    await backend.call("observe", { messages: [said(DECISION)], isLast: false });
    await backend.end();
    await user.session().vault.drain();
    assert.deepEqual([...new Set(notes(vault))], expected);
  }
});
