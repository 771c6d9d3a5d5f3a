import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { FakeLair, quotaSpent } from "../fakes/lair.ts";
import { callThenAnswer, type ChatRequest, startModel } from "../fakes/model.ts";
import { startVault } from "../fakes/vault.ts";
import { LETTER, numbersIn, range } from "../mail/desk.ts";
import { setUpHermes } from "../support/hermes.ts";
import { finish, Machine } from "../support/machine.ts";
import { HERMES, PYTHON, testNeeding } from "../support/needs.ts";
import { commandLine, descendantsOf, eventually, isAlive } from "../support/processes.ts";

const test = testNeeding("Hermes");
const CHAT = [HERMES, "chat", "-Q", "-q", "Go"];
const QUEUE = { tool: "send_agentlair_message", args: { ...LETTER, queue: true } };

const prompt = ({ messages }: ChatRequest) =>
  messages.findLast(({ role }) => role === "user").content;

/** Starts a turn, and kills Hermes and all below it once `isMidTurn`. */
async function killInMidTurn(machine: Machine, isMidTurn: () => boolean): Promise<void> {
  const hermes = machine.spawn(CHAT);
  const ended = finish(hermes);
  await eventually("the turn to be under way", isMidTurn);
  const family = [hermes.pid, ...descendantsOf(hermes.pid)];
  for (const pid of family.toReversed()) Deno.kill(pid, "SIGKILL");
  await ended;
  await eventually("every process to end", () => !family.some(isAlive));
}

test("45 messages survive a kill in mid-turn, and each is shown to one completed turn", async () => {
  await using lair = new FakeLair({ requestsPerDay: 100 });
  using machine = new Machine();
  const killed = Promise.withResolvers<void>();
  await using model = startModel(() => killed.promise.then(() => "Noted."));
  await setUpHermes(machine, model.url);
  Object.assign(machine.env, lair.env);
  lair.deliverMany(45, (index) => ({ body: `${"text ".repeat(60)}end of ${index + 1}.` }));

  await killInMidTurn(machine, () => model.requests.length > 0 && lair.inbox[0].read);
  killed.resolve();
  model.requests.length = 0;
  const shown = [];
  do {
    assert.equal((await machine.exec(CHAT)).code, 0);
    shown.push(prompt(model.requests.at(-1)));
  } while (shown.at(-1).includes("[AgentLair]") && shown.length < 8);

  assert.deepEqual(shown.flatMap(numbersIn), range(1, 45));
  for (const n of range(1, 45)) assert.ok(shown.join().includes(`end of ${n}.`));
  assert.match(shown[0], /Still waiting for a later turn: \d+ messages/);
  assert.equal(shown.at(-1), "Go");
});

test("a queued message survives a kill and a 402, and is sent once", async () => {
  await using lair = new FakeLair();
  using machine = new Machine();
  const killed = Promise.withResolvers<void>();
  let respond = callThenAnswer([QUEUE], () => killed.promise.then(() => "Too late."));
  await using model = startModel((request) => respond(request));
  await setUpHermes(machine, model.url);
  Object.assign(machine.env, lair.env);

  await killInMidTurn(machine, () => model.requests.length === 2);
  killed.resolve();
  assert.match(model.requests[1].messages.at(-1).content, /"status":"queued"/);
  assert.ok(!lair.requests.includes("send"));

  respond = () => "Done.";
  lair.faults.send = () => quotaSpent("burst_limit", 1);
  await machine.exec(CHAT);
  await eventually("the 402", () => lair.requests.includes("send"));
  assert.match(prompt(model.requests.at(-1)), /unfinished turn queued 1 message/);
  assert.equal(lair.sent.length, 0);

  delete lair.faults.send;
  respond = () => eventually("the message", () => lair.sent.length > 0).then(() => "Done.");
  await machine.exec([HERMES, "-z", "Go"]);
  const { stdout } = await machine.satchel(["mail", "outbox", "--send"]);
  assert.equal(stdout, "Nothing is waiting to be sent.\n");
  assert.deepEqual(lair.sent.map(({ text }) => text), [LETTER.text]);
});

test("a subagent gets no mail, though some waits", async () => {
  await using lair = new FakeLair();
  using machine = new Machine();
  const delegate = { tool: "delegate_task", args: { goal: "Child task" } };
  await using model = startModel((request) =>
    prompt(request).startsWith("Go") ? callThenAnswer([delegate])(request) : "Child done."
  );
  await setUpHermes(machine, model.url);
  Object.assign(machine.env, lair.env);
  lair.deliverMany(5, () => ({ body: "x".repeat(4000) }));
  await machine.satchel(["mail", "inbox"]);
  await machine.exec([HERMES, "-z", "Go"]);
  const prompts = model.requests.map(prompt);
  assert.deepEqual(numbersIn(prompts[0]), [1, 2]);
  assert.ok(prompts.includes("Child task"), prompts.map((text) => text.slice(0, 40)).join());
});

test("the hooks settle only what a completed turn could see", async () => {
  await using lair = new FakeLair();
  using machine = new Machine();
  await setUpHermes(machine, undefined, { hooks: { output_spill: { max_chars: 3000 } } });
  lair.deliver({ body: "x".repeat(9000) });
  await machine.satchel(["mail", "inbox"], { env: lair.env });
  const script = join(import.meta.dirname, "mail_hooks.py");
  const { stdout, stderr } = await machine.exec([PYTHON, script], { env: lair.env });
  assert.equal(stdout, "passed\n", stderr);
});

test("damaged state is reported and left alone, and the turn goes on", async () => {
  await using lair = new FakeLair();
  await using vault = startVault();
  using machine = new Machine();
  await using model = startModel(() => "Done.");
  // The memory provider then starts the backend that mail uses.
  await setUpHermes(machine, model.url, { memory: { provider: "perseus-vault" } });
  const [path, junk] = ["state/satchel/mail.db", "junk".repeat(1000)];
  machine.write({ [path]: junk }, machine.hermesHome);
  lair.deliver();
  const { stdout } = await machine.exec(CHAT, { env: { ...lair.env, ...vault.env } });
  assert.match(stdout, /Done\./);
  assert.match(
    machine.read("logs/agent.log", machine.hermesHome),
    /waiting for a later turn: Cannot use .*mail\.db.*Restore it/,
  );
  assert.deepEqual([lair.requests, machine.read(path, machine.hermesHome)], [[], junk]);
});

test("without an account there are no mail tools, no backend and no state", async () => {
  using machine = new Machine();
  let children: string[];
  await using model = startModel(() => {
    children = descendantsOf(hermes.pid).map(commandLine);
    return "Done.";
  });
  await setUpHermes(machine, model.url);
  const hermes = machine.spawn(CHAT);
  await finish(hermes);
  assert.doesNotMatch(children.join(), /backend/);
  assert.doesNotMatch(JSON.stringify(model.requests), /agentlair/i);
  assert.ok(!existsSync(join(machine.hermesHome, "state/satchel")));
});
