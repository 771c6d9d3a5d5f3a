import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { API_KEY, refuse } from "../fakes/lair.ts";
import { SEEDED } from "../support/properties.ts";
import { Desk, numbersIn, range, UNMETERED } from "./desk.ts";

Deno.test("mail comes oldest first, as much as fits, with a count of the rest", async () => {
  await using desk = new Desk();
  desk.lair.deliverMany(45, () => ({ body: "word ".repeat(150) }));
  const contexts = await desk.drain();
  assert.deepEqual(contexts.flatMap(numbersIn), range(1, 45));
  assert.ok(contexts.every((text) => text.length <= 10_000));
  assert.match(contexts[0], new RegExp(`later turn: ${45 - numbersIn(contexts[0]).length} mess`));
  assert.doesNotMatch(contexts.at(-1), /later turn/);
  assert.equal(desk.lair.requests.length, 46);
});

Deno.test("only a completed turn settles, and two conversations never share", async () => {
  await using desk = new Desk(UNMETERED);
  desk.lair.deliverMany(4, () => ({ body: "x".repeat(4000) }));
  await desk.catchUp();
  assert.equal((await desk.begin("subagent", { getsMail: false })).context, "");
  const [one, two] = await Promise.all([desk.begin("one"), desk.begin("two")]);
  assert.deepEqual([one.numbers, two.numbers].sort(), [[1, 2], [3, 4]]);
  assert.equal((await desk.begin("three")).context, "");
  await one.end(false);
  await two.end(true);
  assert.deepEqual((await desk.drain()).flatMap(numbersIn), one.numbers);
});

Deno.test("a turn that never reports its end gives its mail back", async () => {
  await using desk = new Desk();
  desk.lair.deliver();
  await desk.catchUp();
  assert.deepEqual((await desk.begin("one")).numbers, [1]);
  assert.deepEqual((await desk.begin("one")).numbers, [1], "when its conversation moves on");
  desk.pass(6 * 60 + 1);
  assert.deepEqual((await desk.begin("two")).numbers, [1], "after six hours");
  await desk.restart();
  const last = await desk.begin("three");
  assert.deepEqual(last.numbers, [1], "when its process is gone");
  await desk.restart();
  await last.end();
  assert.equal(await desk.turn(), "", "but a receipt still settles after a restart");
});

Deno.test("whatever turns do, each message is settled once and held by one at a time", async () => {
  const step = fc.tuple(
    fc.constantFrom("deliver", "deliver", "begin", "begin", "complete", "fail", "restart"),
    fc.constantFrom("a", "b", "c"),
  );
  const property = fc.asyncProperty(fc.array(step, { minLength: 15 }), async (steps) => {
    await using desk = new Desk(UNMETERED);
    const open = new Map();
    const settled = [];
    for (const [action, session] of steps) {
      const turn = open.get(session);
      if (action === "deliver") {
        desk.lair.deliver({ body: "x".repeat(4000) });
        desk.pass(1);
      } else if (action === "restart") {
        await desk.restart();
        open.clear();
      } else if (action === "begin") {
        open.set(session, await desk.begin(session));
      } else if (open.delete(session)) {
        await turn.end(action === "complete");
        if (action === "complete") settled.push(...turn.numbers);
      }
      const taken = [...settled, ...[...open.values()].flatMap(({ numbers }) => numbers)];
      assert.equal(new Set(taken).size, taken.length);
    }
    await desk.restart();
    desk.pass(1);
    settled.push(...(await desk.drain()).flatMap(numbersIn));
    assert.deepEqual(settled.sort((a, b) => a - b), range(1, desk.lair.inbox.length));
  });
  await fc.assert(property, { ...SEEDED, numRuns: Math.ceil(SEEDED.numRuns / 15) });
});

Deno.test("a body whose answer was lost is fetched again, though it is marked read", async () => {
  await using desk = new Desk();
  desk.lair.deliverMany(2);
  desk.lair.failOnce("fetch", (proceed) => (proceed(), new Response("Lost", { status: 504 })));
  assert.match(await desk.turn(), /^\[AgentLair\] Still waiting for a later turn: 2 messages\.$/);
  assert.equal(desk.lair.inbox[1].read, true);
  desk.pass(2);
  assert.match(await desk.turn(), /\| Body 1\.[^]*\| Body 2\./);
});

Deno.test("a body that never comes is reported in the end, and can be asked for", async () => {
  await using desk = new Desk();
  desk.lair.deliver({ body: `${"a".repeat(120)} the end` });
  desk.lair.faults.fetch = () => refuse(404, "not_found");
  for (const _ of range(1, 5)) {
    await desk.catchUp();
    desk.pass(30);
  }
  assert.match(await desk.turn(), /Note: The server kept failing/);
  delete desk.lair.faults.fetch;
  assert.match((await desk.read({ number: 1 })).body, /the end$/);
});

Deno.test("mail beyond the server's reach is reported as such, at no cost", async () => {
  await using desk = new Desk();
  desk.lair.deliverMany(110);
  const text = (await desk.drain()).join("\n");
  assert.deepEqual(numbersIn(text), range(11, 110));
  assert.equal(text.match(/Its body is beyond the server's reach/g).length, 50);
  assert.equal(text.match(/cannot even be listed/g).length, 1);
  assert.equal(desk.lair.requests.length, 51);
});

Deno.test("when allowed, stored mail is deleted from the server to reach the rest", async () => {
  await using desk = new Desk({ ...UNMETERED, mail_delete_to_reach_older: true });
  desk.lair.deliverMany(110);
  const text = (await desk.drain()).join("\n");
  assert.deepEqual(numbersIn(text), range(1, 110));
  assert.doesNotMatch(text, /Note:/);
  assert.equal(desk.lair.inbox.length, 50);
});

Deno.test("odd mail: encrypted, a task, garbled, twins, strange ids, read elsewhere", async () => {
  await using desk = new Desk();
  const { lair } = desk;
  lair.deliver({ e2e_encrypted: true, body: "Q0lQSEVS" });
  lair.deliver({ body: "", text: "Do the task", to: ["agent@agentlair.dev"] });
  lair.deliver({ body: Buffer.from("Grüße 你好").toString("latin1"), subject: "Café" });
  lair.deliver({ message_id: "<twin@x>", body: "First twin" });
  lair.deliver({ message_id: "<twin@x>", body: "Second twin" });
  for (const message_id of ["..", "<a/b?c#d%20@x>"]) lair.deliver({ message_id });
  lair.deliver({ read: true, body: "Seen on the dashboard" });
  lair.deliver({ archived: true, body: "Filed away" });
  const text = (await desk.drain()).join("\n");
  for (
    const expected of [
      /Note: Its body is end-to-end encrypted/,
      /\| Do the task/,
      /Subject: Café\n.*\n\| Grüße 你好/,
      /Note: A newer message has the same id.*\n\| First twin/,
      /Z\n\| Second twin/,
      /Z\n\| Body 6\.[^]*Z\n\| Body 7\./,
    ]
  ) assert.match(text, expected);
  assert.doesNotMatch(text, /Q0lQSEVS|dashboard|Filed/);
  assert.equal((await desk.read({ number: 8 })).body, "Seen on the dashboard");
});

Deno.test("a twin that arrives between the list and the fetch is not lost", async () => {
  await using desk = new Desk();
  const { message_id } = desk.lair.deliver();
  desk.lair.failOnce("fetch", (proceed) => (desk.lair.deliver({ message_id }), proceed()));
  assert.match(await desk.turn(), /same id.*\n\| Body 1\.[^]*Z\n\| Body 2\./);
});

Deno.test("keys reach neither the model nor the disk, and sign-up links still work", async () => {
  await using desk = new Desk();
  const link = "https://example.com/verify?token=0a1b2c3d4e5f";
  desk.lair.deliver({
    message_id: `<${API_KEY}@x>`,
    from: `${API_KEY} <${API_KEY}@x.dev>`,
    subject: `Key ${API_KEY}`,
    read: true,
  });
  desk.lair.deliver({ body: `${API_KEY} al_pod_anotherAccountsKey ${link} x?token=${API_KEY}` });
  const shown = await desk.turn() + JSON.stringify(await desk.read());
  assert.ok(shown.includes(`| [redacted] [redacted] ${link} x?token=[redacted]`));
  await desk.restart();
  const folder = join(desk.machine.hermesHome, "state/satchel");
  const stored = readdirSync(folder).filter((name) => name.startsWith("mail.db"))
    .map((name) => readFileSync(join(folder, name), "latin1")).join();
  assert.ok(stored.includes(link));
  assert.doesNotMatch(shown + stored, /al_live_|al_pod_/i);
});

Deno.test("unlisted senders are neither fetched nor shown, until they are listed", async () => {
  await using desk = new Desk({ mail_allow_senders: ["Boss@Work.example", "friends.example"] });
  for (
    const from of [
      "The Boss <BOSS@work.example>",
      '"<boss@work.example>" <other@else.example>',
      "pal@friends.example",
      "pal@friends.example.else.example",
    ]
  ) desk.lair.deliver({ from });
  assert.deepEqual(numbersIn(await desk.turn()), [1, 3]);
  assert.equal(desk.lair.requests.length, 3);
  assert.deepEqual((await desk.read()).notes, ["mail_allow_senders keeps out 2 messages."]);
  assert.match((await desk.read({ number: 2 })).error, /no such message/);
  delete desk.own.mail_allow_senders;
  assert.deepEqual(numbersIn(await desk.turn()), [2, 4]);
});

Deno.test("a long message is shortened in the turn, and read in pages by the tool", async () => {
  await using desk = new Desk();
  const { body, message_id } = desk.lair.deliver({ body: "a😀".repeat(10_000) });
  assert.match(await desk.turn(), /Shortened.* read_agentlair_mail with number 1\./);
  let whole = "";
  for (let offset = 0; offset !== undefined;) {
    const page = await desk.read({ message_id, offset });
    assert.ok(page.body.isWellFormed());
    whole += page.body;
    offset = page.next_offset;
  }
  assert.equal(whole, body);
});

Deno.test("reading settles a message only inside a turn that completes", async () => {
  await using desk = new Desk();
  const turn = await desk.begin("chat");
  await desk.begin("subagent", { getsMail: false });
  await desk.mailbox.idle();
  desk.lair.deliverMany(3);
  const { messages, next_offset } = await desk.read({ limit: 2 }, "chat");
  assert.deepEqual([messages.map(({ number }) => number), next_offset], [[3, 2], 2]);
  await desk.read({ number: 1 }, "chat");
  await desk.read({ number: 2 }, "subagent");
  await desk.read({ number: 3 });
  assert.deepEqual((await desk.read({ unread: true })).messages, []);
  await turn.end();
  assert.deepEqual(numbersIn(await desk.turn()), [2, 3]);
});

Deno.test("old mail is pruned once it has been seen, and not before", async () => {
  await using desk = new Desk();
  desk.lair.deliver();
  await desk.turn();
  desk.lair.deliver();
  await desk.read();
  desk.lair.inbox.length = 0;
  desk.pass(91 * 24 * 60);
  assert.deepEqual((await desk.read()).messages.map(({ subject }) => subject), ["Subject 2"]);
});
