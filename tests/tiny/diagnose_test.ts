import assert from "node:assert/strict";
import { diagnose, Relay } from "../../src/tiny/mod.ts";
import { FakeRelay, newUser } from "../fakes/relay.ts";

async function judge(relay, user, needs = {}) {
  const { verdict, advice, authentication } = await diagnose(new Relay(relay.url, user), needs);
  return { verdict, advice, class: authentication.class };
}

Deno.test("the verdict follows the key's membership and grant", async () => {
  await using relay = new FakeRelay();
  const needs = { rooms: ["build", "a", "b"], kinds: [9, 7] };
  assert.equal((await judge(relay, relay.addMember(), needs)).verdict, "ok");
  assert.equal((await judge(relay, relay.addAgent(), { kinds: [9] })).verdict, "ok");
  assert.equal((await judge(relay, newUser())).verdict, "not-a-member");
  assert.deepEqual(await judge(relay, relay.addAgent(), needs), {
    verdict: "needs-grant",
    advice: "call request_grant with rooms a, b and kinds 7",
    class: undefined,
  });
  for (const state of ["paused", "revoked", "expired"]) {
    const { verdict, advice } = await judge(relay, relay.addAgent({ state }));
    assert.ok(verdict === "needs-grant" && advice.includes(state));
  }
  relay.rules.read = "members";
  assert.equal((await judge(relay, newUser())).verdict, "not-a-member");
});

Deno.test("clock skew is named, with its size and direction", async () => {
  await using relay = new FakeRelay();
  relay.rules.clockOffset = 3600;
  const { verdict, advice } = await judge(relay, relay.addAgent());
  assert.equal(verdict, "unauthorized");
  assert.match(advice, /^clock skew: this machine is 3[56]\d\d s behind/);
});

Deno.test("each way in which the signed probe can fail has its verdict", async () => {
  await using relay = new FakeRelay();
  const table = [
    [403, "restricted: members-only", "not-a-member", "authorization"],
    [401, "auth-required: token was signed for another URL", "unauthorized", "authorization"],
    [403, "blocked: banned", "unauthorized", "authorization"],
    [429, "slow down", "unreachable", "rate-limited"],
    [502, "bad gateway", "unreachable", "transport"],
    [200, "", "unreachable", "transport"],
    [400, "unsupported: unknown method", "ok", undefined],
    [400, "invalid: params", "error", "protocol"],
    [404, "relay not found", "error", "protocol"],
  ];
  for (const [status, error, ...expected] of table) {
    relay.intercept = (route, proceed) =>
      route === "/manage/rpc" ? Response.json({ error }, { status }) : proceed();
    const found = await judge(relay, newUser());
    assert.deepEqual([found.verdict, found.class], expected, `${status} ${error}`);
  }
});

Deno.test("NIP-11 stands in for /readyz, and nothing is signed when both fail", async () => {
  await using relay = new FakeRelay();
  const client = new Relay(relay.url, relay.addAgent());
  relay.intercept = (route, proceed) =>
    route === "/readyz" ? new Response("", { status: 404 }) : proceed();
  assert.deepEqual((await diagnose(client, {})).transport, {
    ok: true,
    check: "nip11",
    status: 200,
  });

  const proofs = [];
  relay.intercept = (_route, _proceed, request) => {
    proofs.push(request.headers.get("Authorization"));
    return new Response("", { status: 503 });
  };
  const { verdict, transport, authentication, state, grant } = await diagnose(client, {});
  assert.deepEqual(
    [verdict, transport.error, authentication, state, grant, proofs],
    ["unreachable", "readyz: HTTP 503; nip11: HTTP 503", { ok: false }, "none", null, [null, null]],
  );
});
