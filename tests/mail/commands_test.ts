import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { API_KEY, FakeLair, quotaSpent } from "../fakes/lair.ts";
import { finish, Machine, SATCHEL } from "../support/machine.ts";
import { eventually } from "../support/processes.ts";
import { LETTER, range } from "./desk.ts";

const SEND = ["mail", "send", "--to", LETTER.to, "--subject", LETTER.subject];

function machineFor(lair: FakeLair): Machine {
  const machine = new Machine();
  const lines = Object.entries(lair.env).map(([name, value]) => `${name}=${value}\r\n`);
  machine.write({ ".env": `\uFEFF${lines.join("")}` }, machine.hermesHome);
  return machine;
}

async function outbox(machine: Machine, ...flags: string[]) {
  const { stdout } = await machine.satchel(["mail", "outbox", "--all", "--json", ...flags]);
  return JSON.parse(stdout).messages.map(({ status }) => status);
}

Deno.test("a person can list, read and answer mail", async () => {
  await using lair = new FakeLair();
  using machine = machineFor(lair);
  const { message_id } = lair.deliver({
    subject: "Red\x1b[31m\r\nline",
    body: "Привет\x07\r\nmore",
  });
  assert.match(
    (await machine.satchel(["mail", "inbox"])).stdout,
    /\* 1 .*Sender.* Red\[31m line\n/,
  );
  for (const name of ["1", message_id]) {
    const { stdout } = await machine.satchel(["mail", "read", name]);
    assert.ok(stdout.endsWith(`Message-ID: ${message_id}\n\nПривет\nmore\n`), stdout);
  }
  assert.equal((await machine.satchel(["mail", "inbox", "--unread"])).stdout, "No mail.\n");
  const sent = await machine.satchel([...SEND, "--in-reply-to", message_id], { stdin: "\uFEFFДа" });
  assert.deepEqual(sent, { code: 0, stdout: "Sent as out_1.\n", stderr: "" });
  assert.deepEqual([lair.sent[0].text, lair.sent[0].in_reply_to], ["Да", message_id]);
  for (const args of [[], ["nope"], ["read"], ["send"], ["inbox", "--limit=x"]]) {
    assert.equal((await machine.satchel(["mail", ...args])).code, 2);
  }
});

Deno.test("the outbox can be seen, cancelled and retried", async () => {
  await using lair = new FakeLair();
  using machine = machineFor(lair);
  lair.failOnce("send", () => quotaSpent("daily_limit", 3600));
  for (const text of ["one", "two"]) assert.equal((await machine.satchel([...SEND, text])).code, 1);
  assert.match((await machine.satchel(["mail", "outbox"])).stdout, /1 +waiting[^]*daily_limit/);
  assert.deepEqual(await outbox(machine, "--send", "--cancel=1"), ["waiting", "cancelled"]);
  assert.deepEqual(await outbox(machine, "--retry=2"), ["sent", "cancelled"]);
  assert.match((await machine.satchel(["mail", "outbox", "--retry=2"])).stderr, /2 is sent/);
  assert.deepEqual(lair.sent.map(({ text }) => text), ["two"]);
});

Deno.test("a kill in mid-send or in mid-fetch loses nothing and repeats nothing", async () => {
  await using lair = new FakeLair();
  using machine = machineFor(lair);
  const mail = lair.deliver({ body: `${"x".repeat(200)} the end` });
  for (const [route, args] of [["send", [...SEND, "Hi"]], ["fetch", ["mail", "inbox"]]] as const) {
    const stall = lair.stall(route);
    const child = machine.spawn([SATCHEL, ...args]);
    await eventually(`the ${route}`, () => lair.requests.includes(route));
    child.kill("SIGKILL");
    await finish(child);
    stall.resume();
  }
  assert.match((await machine.satchel(["mail", "outbox"])).stdout, /may or may not/);
  assert.deepEqual([await outbox(machine, "--retry=1"), lair.sent.length], [["sent"], 1]);
  assert.equal(mail.read, true);
  const { messages } = await machine.tool("read_agentlair_mail", { unread: true });
  assert.match(
    (await machine.tool("read_agentlair_mail", { number: messages[0].number })).body,
    /end$/,
  );
});

Deno.test("processes share one count of requests, and send each message once", async () => {
  await using lair = new FakeLair();
  using machine = machineFor(lair);
  machine.configure({ mail_requests_per_day: 10 });
  const results = await Promise.all(
    range(1, 12).map((n) => machine.tool("send_agentlair_message", { ...LETTER, subject: `${n}` })),
  );
  assert.equal(results.filter(({ status }) => status === "queued").length, 2);
  assert.equal(new Set(lair.sent.map(({ subject }) => subject)).size, 10);
  assert.equal(lair.requests.length, 10);
});

Deno.test("doctor tries the account, names each fault, and is silent when mail is off", async () => {
  await using lair = new FakeLair();
  using machine = new Machine();
  const doctor = async (env = {}) => {
    const { stdout } = await machine.satchel(["doctor", "--json"], { env });
    assert.ok(!stdout.includes(API_KEY));
    const check = JSON.parse(stdout).checks.find(({ name }) => name === "mail");
    return check && `${check.status}: ${check.fix ?? check.detail}`;
  };
  assert.equal(await doctor(), undefined);
  assert.ok(!existsSync(join(machine.hermesHome, "state")));
  lair.deliver();
  assert.match(await doctor(lair.env), /^ok: .*1 of 100 requests/);
  assert.equal(lair.inbox[0].read, false);
  for (
    const [change, fix] of [
      [{ AGENTLAIR_API_KEY: "al_live_wrong" }, /^fail: .*Check AGENTLAIR_API_KEY/],
      [{ AGENTLAIR_ADDRESS: "${AGENTLAIR_ADDRESS}" }, /^fail: AGENTLAIR_ADDRESS is not set/],
      [{ AGENTLAIR_ADDRESS: "other@agentlair.dev" }, /^fail: .*has claimed/],
      [{ AGENTLAIR_BASE_URL: `${lair.url}/wrong` }, /^fail: .*Check AGENTLAIR_BASE_URL/],
      [{ AGENTLAIR_BASE_URL: API_KEY }, /^fail: AGENTLAIR_BASE_URL must look like/],
    ] as const
  ) assert.match(await doctor({ ...lair.env, ...change }), fix);
});

Deno.test("install says how to switch from the original plugin", async () => {
  using machine = new Machine();
  machine.write({ "config.yaml": "plugins:\n  enabled: [agentlair]\n" }, machine.hermesHome);
  const { stdout, stderr } = await machine.satchel(["install"]);
  assert.match(stdout + stderr, /hermes plugins disable agentlair/);
});
