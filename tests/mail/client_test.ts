import assert from "node:assert/strict";
import { join } from "node:path";
import { AgentLairClient } from "../../src/mail/client.ts";
import { ADDRESS, API_KEY, FakeLair } from "../fakes/lair.ts";
import { serve } from "../support/loopback.ts";
import { finish } from "../support/machine.ts";
import { ROOT } from "../support/setup.ts";
import { LETTER } from "./desk.ts";

const clientOf = (lair: FakeLair, options = {}) =>
  new AgentLairClient({ apiKey: API_KEY, address: ADDRESS, baseUrl: lair.url, ...options });

Deno.test("the client leaves mail unread until it is acknowledged", async () => {
  await using lair = new FakeLair();
  lair.deliverMany(51);
  const client = clientOf(lair, { address: ADDRESS.toUpperCase(), baseUrl: `${lair.url}/` });
  const drained = await client.drainInbox({ limit: 3 });
  assert.deepEqual(drained.map(({ body }) => body), [undefined, "Body 2.", "Body 3."]);
  assert.ok(lair.inbox.every(({ read }) => !read));
  await client.ack(drained[1]);
  const unread = await client.peekInbox({ limit: 2 });
  assert.deepEqual(unread.map(({ subject }) => subject), ["Subject 1", "Subject 3"]);
});

Deno.test("the client says what kind of failure it met", async () => {
  await using lair = new FakeLair({ revision: "older" });
  await using elsewhere = serve(() => new Response());
  const failure = (options = {}) =>
    clientOf(lair, options).listInbox().then(assert.fail, (error) => error.failure);
  assert.equal((await failure({ apiKey: "al_live_wrong" })).code, "unauthorized");
  assert.equal((await failure({ address: "other@agentlair.dev" })).code, "address_not_yours");

  const later = new Date(Date.now() + 600_000);
  const headers = { "retry-after": later.toISOString() };
  lair.failOnce("list", () => new Response("", { status: 429, headers }));
  assert.equal((await failure()).retryAt, later.getTime());
  lair.failOnce("list", () => Response.redirect(elsewhere.url, 307));
  assert.deepEqual([(await failure()).kind, elsewhere.paths], ["refused", []]);
  lair.failOnce("list", () => new Response(new Uint8Array(33 << 20)));
  assert.equal((await failure()).kind, "unknown");
  lair.stall("list");
  assert.equal((await failure({ timeoutMs: 10 })).kind, "unknown");
});

Deno.test("a Deno program can use the client with only the network and its variables", async () => {
  await using lair = new FakeLair();
  const program = `import { AgentLairClient } from "${join(ROOT, "src/mail/client.ts")}";
    console.log((await new AgentLairClient().sendMessage(${JSON.stringify(LETTER)})).status);`;
  const child = new Deno.Command(Deno.execPath(), {
    args: ["run", "--allow-net=127.0.0.1", "--allow-env=AGENTLAIR_*", "-"],
    cwd: ROOT,
    env: lair.env,
    stdin: "piped",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  const { stdout, stderr } = await finish(child, program);
  assert.equal(stdout, "sent\n", stderr);
});
