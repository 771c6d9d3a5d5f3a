import assert from "node:assert/strict";
import { Mailbox } from "../../src/mail/mailbox.ts";
import { retryOutgoing, sendMail } from "../../src/mail/sending.ts";
import { mailSettings } from "../../src/mail/settings.ts";
import { ADDRESS, API_KEY, FakeLair, quotaSpent, refuse } from "../fakes/lair.ts";
import { serve } from "../support/loopback.ts";
import { Machine } from "../support/machine.ts";
import { eventually } from "../support/processes.ts";
import { Desk, LETTER, range } from "./desk.ts";

const sends = (desk: Desk) => desk.lair.requests.filter((route) => route === "send").length;
const loseAnswer = (proceed) => (proceed(), new Response("Gateway timeout", { status: 504 }));

for (const revision of ["older", "newer"] as const) {
  Deno.test(`a message and a mail drop have their result shapes (${revision} server)`, async () => {
    await using desk = new Desk({}, { revision });
    const to = '"Last, First" <Bob@Example.com>, eve@agentlair.dev';
    const { sent_at, ...sent } = await desk.send({ to, in_reply_to: "parent@example.com" });
    assert.deepEqual(sent, { status: "sent", id: "out_1" });
    assert.ok(Date.parse(sent_at));
    const { client_id: _, ...posted } = desk.lair.sent[0];
    assert.deepEqual(posted, {
      ...LETTER,
      from: ADDRESS,
      to: ["bob@example.com", "eve@agentlair.dev"],
      in_reply_to: "<parent@example.com>",
    });
    for (const subject of ["Task", "[delegate] Task"]) {
      const { status, method, id } = await desk.tool("agentlair_mail_drop", { ...LETTER, subject });
      assert.deepEqual([status, method], ["dropped", "agentlair_mail_drop"]);
      assert.equal(id, `out_${desk.lair.sent.length}`);
      assert.equal(desk.lair.sent.at(-1).subject, "[delegate] Task");
    }
    const refused = await desk.tool("agentlair_mail_drop", { ...LETTER, to: "nobody" });
    assert.deepEqual([refused.status, Object.keys(refused)], ["error", ["status", "error"]]);
  });
}

Deno.test("a queued message goes when its own turn completes, or at once without turns", async () => {
  await using desk = new Desk();
  const turn = await desk.begin("chat");
  for (const _ of [1, 2]) {
    const { status, queue_size } = await desk.send({ queue: true }, "chat");
    assert.deepEqual([status, queue_size], ["queued", 1]);
  }
  await (await desk.begin("other")).end();
  assert.equal(sends(desk), 0);
  await turn.end();
  assert.equal(desk.lair.sent.length, 1);
  assert.equal((await desk.send({ queue: true })).status, "sent");
});

Deno.test("what an interrupted turn queued waits for the next, which is told", async () => {
  await using desk = new Desk();
  const { message_id: in_reply_to } = desk.lair.deliver();
  await desk.catchUp();
  const turn = await desk.begin("chat");
  await desk.send({ queue: true, in_reply_to }, "chat");
  await turn.end(false);
  assert.equal(sends(desk), 0);
  assert.match(await desk.turn(), /A reply to it has already[^]*unfinished turn queued 1 message/);
  assert.equal(desk.lair.sent.length, 1);
});

Deno.test("nothing is called sent unless it was", async () => {
  await using desk = new Desk();
  const { lair } = desk;
  const outcome = async (args = {}) => {
    const { status, error } = await desk.send({ subject: crypto.randomUUID(), ...args });
    return `${status}: ${error}`;
  };
  lair.undeliverable.add("gone@agentlair.dev");
  assert.match(await outcome({ to: "gone@agentlair.dev" }), /^undelivered: .*gone@.*no such inbox/);
  lair.failOnce("send", () => Response.json({ id: "o", status: "queued" }, { status: 202 }));
  assert.match(await outcome(), /^held: .*no mail provider/);
  lair.failOnce("send", () => refuse(403, "restricted_mode", `Bad ${API_KEY}`));
  assert.match(await outcome(), /^failed: .*restricted_mode: Bad \[redacted\].*Verify/);
  lair.failOnce("send", () => Response.json({ available: [] }));
  assert.match(await outcome(), /^unknown: It may or may not/);
  lair.approvalRequired = true;
  assert.match(await outcome(), /^held: Not sent: .*draft/);
  assert.equal((await desk.tool("agentlair_mail_drop", LETTER)).status, "held");

  desk.pass(60);
  await desk.turn();
  assert.equal(lair.drafts.length, 3, "only the unknown one is tried again");
  assert.equal((await desk.turn() + await desk.turn()).match(/did not go out/g), null);
});

Deno.test("a spent quota holds the whole outbox, which then goes in order", async () => {
  await using desk = new Desk();
  desk.lair.failOnce("send", () => quotaSpent("hourly_limit", 1800));
  for (const n of range(1, 3)) {
    const { status, message, queue_size } = await desk.send({ text: String(n) });
    assert.deepEqual([status, queue_size], ["queued", n]);
    assert.match(message, /^Not sent yet.*2030-01-01T00:40:00Z/);
  }
  await desk.restart();
  desk.pass(29);
  await desk.turn();
  assert.equal(sends(desk), 1);
  desk.pass(1);
  await desk.turn();
  assert.deepEqual(desk.lair.sent.map(({ text }) => text), ["1", "2", "3"]);
});

Deno.test("a process that stays up sends by itself when the quota returns", async () => {
  await using lair = new FakeLair();
  using machine = new Machine();
  const { hermesHome } = machine;
  await using mailbox = new Mailbox(
    hermesHome,
    mailSettings({ hermesHome, env: lair.env, config: {} }),
  );
  lair.failOnce("send", () => quotaSpent("burst_limit", 1));
  await sendMail(mailbox, LETTER);
  await eventually("the retry", () => lair.sent.length === 1);
  assert.deepEqual(lair.requests, ["send", "send"]);
});

Deno.test("a lost answer is retried under the same id, never at once, and sent once", async () => {
  await using desk = new Desk();
  desk.lair.failOnce("send", loseAnswer);
  for (const _ of [1, 2]) assert.equal((await desk.send()).status, "unknown");
  assert.equal(sends(desk), 1);
  desk.pass(1);
  assert.equal(await desk.turn(), "");
  assert.deepEqual([sends(desk), desk.lair.sent.length], [2, 1]);
  assert.deepEqual((await desk.read()).unsent, []);
});

for (
  const [status, fault] of [
    ["unknown", loseAnswer],
    ["failed", () => refuse(502, "send_failed")],
  ] as const
) {
  Deno.test(`retries end within a day, and the model hears "${status}" once`, async () => {
    await using desk = new Desk();
    desk.lair.faults.send = fault;
    await desk.send();
    let told = "";
    for (const _ of range(1, 26)) {
      desk.pass(60);
      told += await desk.turn();
    }
    assert.equal(told.match(new RegExp(`"status":"${status}".*?Given up`, "g")).length, 1);
    assert.ok(sends(desk) > 5 && sends(desk) <= 12, `${sends(desk)} attempts`);
    delete desk.lair.faults.send;
    await retryOutgoing(desk.mailbox, 1);
    assert.equal(desk.lair.sent.length, 1);
  });
}

Deno.test("a server that cannot be reached costs no request, and the mail waits", async () => {
  await using desk = new Desk();
  desk.lair.env.AGENTLAIR_BASE_URL = await closedPort();
  const { status, message } = await desk.send();
  assert.deepEqual([status, desk.mailbox.meter.read().requests], ["queued", 0]);
  assert.match(message, /Cannot reach/);
  desk.lair.env.AGENTLAIR_BASE_URL = desk.lair.url;
  desk.pass(1);
  await desk.turn();
  assert.equal(desk.lair.sent.length, 1);
});

async function closedPort(): Promise<string> {
  await using server = serve(() => new Response());
  return server.url;
}

Deno.test("a reply loop stops at the cap, whether the subject or the ids change", async () => {
  await using desk = new Desk({ mail_thread_cap: 2 });
  const bySubject = [];
  const byId = [];
  for (const n of range(1, 3)) {
    bySubject.push(await desk.send({ subject: `${"Re: ".repeat(n)}Ping` }));
    const { message_id } = desk.lair.deliver({ thread_id: `mail-${n - 1}@example.com` });
    await desk.read();
    byId.push(await desk.send({ subject: `New ${n}`, in_reply_to: message_id }));
  }
  for (const results of [bySubject, byId]) {
    assert.deepEqual(results.map(({ status }) => status), ["sent", "sent", undefined]);
    assert.match(results[2].error, /reply loop.*mail_thread_cap/);
  }
  desk.pass(24 * 60);
  assert.equal((await desk.send({ subject: "Ping" })).status, "sent");
});

Deno.test("bad messages and unlisted recipients are refused before any request", async () => {
  await using desk = new Desk();
  const turn = await desk.begin("chat");
  await desk.send({ to: "late@else.example", queue: true }, "chat");
  desk.own.mail_allow_recipients = "@example.com";
  for (
    const [args, error] of [
      [{ to: "bob@example.com, eve@else.example" }, /does not list eve@else\.example\./],
      [{ to: "bob" }, /"bob" is not an address/],
      [{ text: "H\0i\0" }, /text: holds a NUL/],
      [{ to: "," }, /name 1 to 50/],
      [{ subject: "a\r\nBcc: eve@else.example" }, /subject: must be a single line/],
      [{ text: `My key is ${API_KEY}` }, /holds the AgentLair API key/],
      [{ text: "x".repeat(1_000_001) }, /text: Too big/],
    ] as const
  ) assert.match((await desk.send(args)).error, error);
  await turn.end();
  assert.equal(sends(desk), 0);
  assert.match(await desk.turn(), /does not list late@else/);
});
