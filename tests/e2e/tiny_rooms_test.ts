import assert from "node:assert/strict";
import { join } from "node:path";
import { npubEncode } from "nostr-tools/nip19";
import { statIfPresent } from "../../src/core/paths.ts";
import { tagValue, tagValues } from "../../src/tiny/event.ts";
import { startModel } from "../fakes/model.ts";
import { FakeRelay } from "../fakes/relay.ts";
import { Gateway, setUpTiny } from "../support/gateway.ts";
import { setUpHermes } from "../support/hermes.ts";
import { Machine } from "../support/machine.ts";
import { HERMES, testNeeding } from "../support/needs.ts";
import { eventually } from "../support/processes.ts";
import { answerCard, optionsOf } from "../tiny/cards.ts";

const test = testNeeding("Hermes");

/** The model follows `scripts[name]` when the newest `<name>` in the user's words says so. */
async function setUp(config = {}) {
  const stack = new AsyncDisposableStack();
  const machine = stack.use(new Machine());
  const relay = stack.use(new FakeRelay());
  const scripts = {};
  const asked = [];
  const released = Promise.withResolvers<string>();
  const model = stack.use(startModel(({ messages }) => {
    const start = messages.findLastIndex(({ role }) => role === "user");
    const text = JSON.stringify(messages[start].content);
    const name = [...text.matchAll(/<(\w+)>/g)].at(-1)?.[1];
    const results = messages.slice(start).filter(({ role }) => role === "tool");
    if (results.length === 0) {
      asked.push({ name, text, history: JSON.stringify(messages.slice(1)) });
    }
    return scripts[name]?.(results.map(({ content }) => content), text) ?? `Answer to ${name}`;
  }));
  stack.defer(() => released.resolve("Too late"));
  await setUpHermes(machine, model.url, {
    approvals: { mode: "manual", timeout: 300 },
    terminal: { cwd: machine.work },
    ...config,
  });
  const [bob, stranger] = [relay.addMember(), relay.addMember()];
  const alice = relay.addMember();
  const { agent } = setUpTiny(machine, relay, {
    TINY_ALLOWED_USERS: `${npubEncode(alice.pubkey)},${bob.pubkey.toUpperCase()}`,
  });
  return {
    ...{ machine, relay, scripts, asked, agent, alice, bob, stranger },
    never: () => released.promise,
    start: async (env?) => stack.use(await Gateway.start(machine, env)),
    ask: (text, options = {}) => relay.say(alice, text, { to: agent, ...options }),
    heard: (content, filter = {}) => relay.next({ authors: [agent.pubkey], ...filter }, content),
    timesAsked: (name) => asked.filter((turn) => turn.name === name).length,
    /** The kinds of the agent's task events for a request, progress aside. */
    course: ({ id }) =>
      relay.find({ "kinds": [43002, 43004, 43006], "#e": [id] }).map((event) => event.kind),
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}

test("Hermes lives in a room", async ({ step }) => {
  await using t = await setUp();
  const { relay, machine, scripts, alice, bob, ask, heard } = t;
  const gateway = await t.start({ OTHER_SECRET: "not for the connector" });

  await step("a mention, and a reply to the agent, are answered; nothing else is", async () => {
    relay.say(t.stranger, "<stranger>", { to: t.agent });
    relay.say(alice, "<chatter>");
    const question = ask("<hello>");
    const answer = await heard(/Answer to hello/);
    assert.deepEqual([answer.kind, answer.tags], [9, [["h", "build"], [
      "e",
      question.id,
      "",
      "root",
    ]]]);
    scripts.again = () => `Ask @${bob.pubkey}`;
    relay.say(alice, "<again>", { tags: [["e", answer.id]] });
    assert.deepEqual(tagValues(await heard(/^Ask @/), "mention"), [bob.pubkey]);
    assert.deepEqual(t.asked.map(({ name }) => name), ["hello", "again"]);
    assert.ok(relay.attempts.some(({ event, accepted }) => event.kind === 20002 && accepted));
  });

  await step("the key is in the connector's environment and nowhere else", () => {
    const pid = gateway.pidOf("connector");
    const environment = machine.read(`/proc/${pid}/environ`);
    assert.ok(environment.includes(t.agent.secret) && !/OTHER_SECRET|TINY_RELAY/.test(environment));
    assert.ok(!machine.read(`/proc/${pid}/cmdline`).includes(t.agent.secret));
    assert.equal(gateway.pidOf("backend"), undefined);
  });

  await step("a file comes in and another goes out, in a thread", async () => {
    machine.write({ "report.csv": "total,3\n" });
    scripts.file = ([read], text) =>
      read
        ? `It says ${/rope/.exec(read)}\nMEDIA:${machine.work}/report.csv`
        : { tool: "read_file", args: { path: /\/[^ ]*sales\.txt/.exec(text)[0] } };
    const root = relay.say(bob, "Sales", { kind: 11 });
    const foreign = ["imeta", "url /r/other/media/x", "filename evil.txt"];
    const tags = [["e", root.id], relay.attach("sales.txt", "rope"), foreign];
    const question = ask("<file>", { kind: 12, tags });
    const answer = await heard(/^It says rope$/, { kinds: [12] });
    assert.deepEqual(answer.tags.slice(1), [["e", root.id, "", "root"], [
      "e",
      question.id,
      "",
      "reply",
    ]]);
    assert.match(t.asked.at(-1).text, /evil\.txt.* was skipped/);
    const sent = await heard(/^\[report\.csv\]\(http/, { "kinds": [12], "#e": [root.id] });
    const hash = sent.tags.at(-1).find((item) => item.startsWith("x ")).slice(2);
    assert.equal(Buffer.from(relay.files.get(hash).data).toString(), "total,3\n");
  });

  await step(
    "an approval card outlives the connector, and approves only its own command",
    async () => {
      machine.write({ "one/a": "", "two/a": "" });
      const remove = (name) => ({
        tool: "terminal",
        args: { command: `rm -rf ${machine.work}/${name}` },
      });
      scripts.tidy = (results) => [remove("one"), remove("two"), "Tidied"][results.length];
      ask("<tidy>");
      const card = await heard(/^Approve[^]*one/);
      assert.deepEqual([tagValue(card, "interaction"), tagValue(card, "p")], [
        "approval",
        alice.pubkey,
      ]);
      assert.deepEqual(optionsOf(card), ["once", "session", "always", "deny"]);
      answerCard(relay, bob, card, "once");
      answerCard(relay, alice, card, "sure");
      await heard(/put to someone else/);
      await heard(/not one of the choices/);
      assert.ok(statIfPresent(join(machine.work, "one")));

      Deno.kill(gateway.pidOf("connector"), "SIGKILL");
      await gateway.reaches("disconnected");
      answerCard(relay, alice, card, "once");
      const second = await heard(/^Approve[^]*two/);
      assert.equal(gateway.status.state, "connected");
      answerCard(relay, alice, card, "always");
      await heard(/no longer open/);
      answerCard(relay, alice, second, "deny");
      await heard(/^Tidied$/);
      assert.deepEqual(
        ["one", "two"].map((name) => Boolean(statIfPresent(join(machine.work, name)))),
        [false, true],
      );
      assert.equal(t.timesAsked("tidy"), 1);
    },
  );

  await step("a question is answered on its card, or by typing", async () => {
    const question = (text) => ({
      tool: "clarify",
      args: { question: text, choices: ["Red", "Blue"] },
    });
    scripts.paint = (results) =>
      [question("Door?"), question("Wall?")][results.length] ??
        `Painted ${results.map((result) => JSON.parse(result).user_response)}`;
    ask("<paint>");
    answerCard(relay, alice, await heard(/^Door\?$/), "c1");
    relay.say(alice, "Green", { tags: [["e", (await heard(/^Wall\?$/)).id]] });
    await heard(/^Painted Blue,Green$/);
  });

  await step("a slash command is confirmed on a card", async () => {
    ask(`@${t.agent.pubkey} /new`);
    const card = await eventually(
      "the card",
      () => relay.events.find((e) => tagValue(e, "interaction") === "confirmation"),
    );
    answerCard(relay, alice, card, "once");
    await heard(/Session reset|New session/i);
  });

  await step("of three tasks in one thread, one is cancelled and two have results", async () => {
    const root = relay.say(alice, "Release", { kind: 11 });
    const together = Promise.withResolvers();
    scripts.t1 = scripts.t3 = ([result]) =>
      result ? together.promise : { tool: "terminal", args: { command: "echo working" } };
    scripts.t2 = t.never;
    const [one, two, three] = ["t1", "t2", "t3"].map((name) =>
      ask("Do it", { kind: 43001, tags: [["e", root.id, "", "root"], ["subject", `<${name}>`]] })
    );
    await eventually("three turns at once", () => ["t1", "t2", "t3"].every(t.timesAsked));
    await heard(/echo working/, { "kinds": [43003], "#e": [one.id] });
    relay.say(alice, "", { kind: 43005, tags: [["e", two.id]] });
    together.resolve("Shipped\nDetails follow");
    for (const request of [one, three]) {
      const result = await heard(/^Shipped$/, { "kinds": [43004], "#e": [request.id] });
      const [reply] = relay.find({ ids: [tagValues(result, "e")[1]] });
      assert.deepEqual([reply.kind, tagValues(reply, "e")], [12, [root.id, request.id]]);
    }
    // The cancelled task's session is free again.
    ask("<after>", { kind: 12, tags: [["e", two.id]] });
    await heard(/Answer to after/);
    assert.deepEqual([one, two, three].map(t.course), [[43002, 43004], [43002], [43002, 43004]]);
    assert.doesNotMatch(t.asked.find(({ name }) => name === "t3").history, /<t[12]>/);
  });

  await step("!cancel stops a turn without a word, and a task with an error", async () => {
    scripts.slow = scripts.long = t.never;
    ask("<slow>");
    await eventually("the turn", () => t.timesAsked("slow"));
    const before = relay.events.length;
    ask(`@${t.agent.pubkey} !cancel`);
    ask("<next>");
    await heard(/Answer to next/);
    assert.equal(relay.events.length, before + 3);

    const task = ask("<long>", { kind: 43001 });
    await eventually("the task", () => t.timesAsked("long"));
    relay.say(bob, "!cancel", { to: t.agent });
    await heard(RegExp(`^Cancelled by ${bob.pubkey}$`), { "kinds": [43006], "#e": [task.id] });
  });

  await step("a task whose model fails ends with an error", async () => {
    scripts.broken = () => Promise.reject(new Error("a scripted failure of the model"));
    const task = ask("<broken>", { kind: 43001 });
    await heard(/provider failed/, { "kinds": [43006], "#e": [task.id] });
    assert.deepEqual(t.course(task), [43002, 43006]);
  });

  await step("the platform is connected only while the relay answers", async () => {
    relay.intercept = () => new Response("down", { status: 503 });
    relay.sockets.drop();
    await gateway.reaches("disconnected");
    ask("<missed>");
    relay.intercept = (_route, proceed) => proceed();
    await gateway.reaches("connected");
    await heard(/Answer to missed/);
  });

  await step("another profile cannot run the identity, but can send as it", async () => {
    const home = join(machine.hermesHome, "profiles/second");
    const copies = [".env", "config.yaml"].map((
      name,
    ) => [name, machine.read(name, machine.hermesHome)]);
    machine.write(Object.fromEntries(copies), home);
    await machine.satchel(["install", "--profile", "second"]);
    const env = { HERMES_HOME: home };
    await using second = new Gateway(machine, env);
    await eventually("the refusal", () => second.status.error_message);
    assert.equal(
      second.status.error_message,
      "another Hermes gateway already runs this Tiny identity",
    );

    const { code, stdout, stderr } = await machine.exec([
      HERMES,
      "send",
      "--to",
      "tiny",
      "Nightly report",
    ], { env });
    assert.equal(code, 0, stdout + stderr);
    assert.deepEqual((await heard(/^Nightly report$/)).tags, [["h", "build"]]);
  });
});

test("after a crash, what was unfinished runs again, in order, and nothing else does", async () => {
  await using t = await setUp({ streaming: { enabled: true } });
  const { scripts, ask, heard } = t;
  let gateway = await t.start();
  const finishedTask = ask("<quick>", { kind: 43001 });
  ask("<done>");
  await heard(/^Answer to quick$/, { kinds: [43004] });
  scripts.cut = scripts.job = t.never;
  ask("<cut>");
  const task = ask("<job>", { kind: 43001 });
  await eventually(
    "both turns",
    () => t.timesAsked("cut") && t.timesAsked("job") && t.course(task).length,
  );
  await gateway.stop("SIGKILL");

  delete scripts.cut;
  const { created_at } = ask("<first>");
  ask("<second>", { created_at: created_at + 1 });
  gateway = await t.start();
  await heard(/Answer to second/);
  await eventually("the task to be resumed", () => t.timesAsked("job") === 2);
  const inRoom = t.asked.map(({ name }) => name).filter((name) => !["job", "quick"].includes(name));
  assert.deepEqual(inRoom, ["done", "cut", "cut", "first", "second"]);

  // A conversation's next turn starts only when the end of the last one is on record.
  ask("<third>", { created_at: created_at + 2 });
  await heard(/Answer to third/);
  await gateway.stop("SIGTERM");
  delete scripts.job;
  await t.start();
  await heard(/^Answer to job$/, { kinds: [43004] });
  assert.deepEqual([task, finishedTask].map(t.course), [[43002, 43004], [43002, 43004]]);
  assert.deepEqual(["quick", "second", "job"].map(t.timesAsked), [1, 1, 3]);
});

test("a turn is not run again when the gateway is killed just as its reply arrives", async () => {
  await using t = await setUp();
  const gateway = await t.start();
  const killed = Promise.withResolvers();
  t.machine.write({ "notes.txt": "notes" });
  t.scripts.close = () => `Close call\nMEDIA:${t.machine.work}/notes.txt`;
  t.relay.intercept = async (_route, proceed) => {
    const response = await proceed();
    if (t.relay.events.at(-1).content.includes("notes.txt")) {
      t.relay.intercept = (_route, proceed) => proceed();
      killed.resolve(await gateway.stop("SIGKILL"));
    }
    return response;
  };
  const task = t.ask("<close>", { kind: 43001 });
  await killed.promise;
  await t.start();
  await t.heard(/^Close call\nPosted notes\.txt$/, { kinds: [43004] });
  assert.deepEqual([t.course(task), t.timesAsked("close")], [[43002, 43004], 1]);
});

test("a cron job is delivered to the home channel", async () => {
  await using t = await setUp();
  for (
    const args of [["create", "1h", "<cron>", "--deliver", "tiny", "--name", "a"], ["run", "a"], [
      "tick",
    ]]
  ) {
    const { code, stdout, stderr } = await t.machine.exec([HERMES, "cron", ...args]);
    assert.equal(code, 0, stdout + stderr);
  }
  await t.heard(/Answer to cron/, { "#h": ["build"] });
});

test("in a multiplexed gateway, each profile has its own key and users", async () => {
  await using t = await setUp({ gateway: { multiplex_profiles: true } });
  const { relay, machine } = t;
  const home = join(machine.hermesHome, "profiles/second");
  const other = relay.addAgent();
  const variables =
    `TINY_RELAY_URL=${relay.url}\nTINY_PRIVATE_KEY=${other.secret}\nTINY_CHANNELS=ops
TINY_ALLOWED_USERS=${t.stranger.pubkey}\n`;
  machine.write({ ".env": variables, "config.yaml": machine.read(machine.config) }, home);
  await t.start();
  await eventually("both connectors", () => relay.sockets.opened === 2);
  relay.say(t.alice, "<wrong>", { room: "ops", to: other });
  relay.say(t.stranger, "<second>", { room: "ops", to: other });
  t.ask("<first>");
  await t.heard(/Answer to first/);
  await relay.next({ authors: [other.pubkey] }, /Answer to second/);
  assert.equal(t.timesAsked("wrong"), 0);
});
