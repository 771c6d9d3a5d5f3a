import assert from "node:assert/strict";
import { VaultClient } from "../../src/vault/client.ts";
import { vaultSettings } from "../../src/vault/settings.ts";
import { GENERATIONS, startVault, TOKEN } from "../fakes/vault.ts";
import { serve } from "../support/loopback.ts";

function caller(url: string, token = TOKEN) {
  const client = new VaultClient({ url, token, clientName: "test" });
  return (verb = "health", args = {}, signal = AbortSignal.timeout(60_000)) =>
    client.call(verb, args, signal);
}

for (const generation of GENERATIONS) {
  Deno.test(`${generation}: clients connect late, side by side, and again after a restart`, async () => {
    await using vault = startVault({ generation });
    const [first, second] = [caller(vault.url), caller(vault.url)];
    vault.isDown = true;
    await assert.rejects(first(), /HTTP 502/);
    vault.isDown = false;
    for (const call of [first, second, first]) assert.ok((await call()).ready);
    vault.restart();
    await Promise.all([first(), first(), second()]);
    assert.equal(vault.calls.length, 6);
  });
}

Deno.test("a call is repeated after a rate limit, and not after a crash or a timeout", async () => {
  await using vault = startVault();
  const call = caller(vault.url);
  const statuses = [429, undefined, 500];
  vault.before = () => statuses.shift();
  await call();
  await assert.rejects(call("action_intent"), /HTTP 500/);
  const stop = new AbortController();
  vault.before = () => new Promise(() => stop.abort());
  await assert.rejects(call("action_intent", {}, stop.signal), /did not answer in time/);
  assert.equal(vault.callsTo("action_intent").length, 2);
});

Deno.test("faults name their cause, and never the token", async () => {
  await using vault = startVault();
  await using redirect = serve(() => Response.redirect(vault.url, 307));
  await using echo = serve((request) =>
    Response.json({ error: { message: request.headers.get("authorization") } })
  );
  await assert.rejects(caller(vault.url, "wrong")(), /Check PERSEUS_VAULT_MCP_TOKEN/);
  await assert.rejects(
    caller(`${vault.url}s?key=hush`)(),
    /messages answered HTTP 404.*Check the URL/,
  );
  await assert.rejects(caller(vault.url)("nothing"), /refused nothing: Unknown tool/);
  await assert.rejects(caller(redirect.url)(), /HTTP 307/);
  await assert.rejects(caller(echo.url)(), /Bearer \[redacted\]/);
  await redirect[Symbol.asyncDispose]();
  await assert.rejects(caller(redirect.url)(), /cannot be reached/);
});

Deno.test("a proxy may stream its reply, keep the stream open, and wrap the payload", async () => {
  await using proxy = serve(async (request) => {
    const { id } = await request.json();
    if (id === undefined) return new Response(null, { status: 202 });
    const content = [{ type: "text", text: JSON.stringify({ result: '{"ready": true}' }) }];
    const events = `: hello\r\n\r\ndata: {"method": "notifications/progress"}\r\n\r\n` +
      `event: message\r\ndata: ${JSON.stringify({ id, result: { content } })}\r\n\r\n`;
    const body = new ReadableStream({ start: (stream) => stream.enqueue(Buffer.from(events)) });
    return new Response(body, { headers: { "content-type": "text/event-stream" } });
  });
  assert.deepEqual(await caller(proxy.url)(), { ready: true });
});

Deno.test("settings come from the environment, then the provider's config, then mcp_servers", () => {
  const server = {
    url: "http://mcp.test/message",
    token: "t",
    headers: { Authorization: "Bearer t" },
  };
  const resolve = (env, own, mcp = server) =>
    vaultSettings({
      hermesHome: "/h",
      env,
      config: { memory: { "perseus-vault": own }, mcp_servers: { "perseus-vault": mcp } },
    });
  const own = { token: " own ", url: "http://own.test/", workspace_hash: "w" };
  const chosen = ({ token, url, workspace }) => [token, url, workspace];
  const env = {
    PERSEUS_VAULT_MCP_TOKEN: "env",
    PERSEUS_VAULT_URL: "http://env.test/",
    PERSEUS_VAULT_WORKSPACE: "e",
  };
  assert.deepEqual(chosen(resolve(env, own)), ["env", "http://env.test/", "e"]);
  assert.deepEqual(chosen(resolve({ PERSEUS_VAULT_URL: " " }, own)), [
    "own",
    "http://own.test/",
    "w",
  ]);
  assert.deepEqual(chosen(resolve({}, { token: "own", url: "" })), ["own", server.url, ""]);
  assert.equal(resolve({}, { token: "own" }, null).urlSource, "the default");

  assert.throws(() => resolve({}, null), /no token/);
  assert.throws(
    () => resolve({}, { ...own, url: "${UNSET}" }),
    /url in config.yaml names a variable/,
  );
  assert.throws(() => resolve({}, { ...own, url: "vault:8767" }), /http or https URL/);
  assert.throws(() => resolve({}, { ...own, workspace_hash: 1e63 }), /Put it in quotes/);
});
