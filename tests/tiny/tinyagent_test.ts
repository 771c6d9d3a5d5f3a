/** The commands, run through a link named tinyagent. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { statIfPresent } from "../../src/core/paths.ts";
import { parseIdentity } from "../../src/tiny/identity.ts";
import { FakeRelay, newUser } from "../fakes/relay.ts";
import { serve } from "../support/loopback.ts";
import { Machine, SATCHEL } from "../support/machine.ts";
import { LineClient } from "./line_client.ts";

function setUp() {
  const machine = new Machine();
  const relay = new FakeRelay();
  const agent = relay.addAgent();
  const tinyagent = join(machine.work, "tinyagent");
  machine.link("tinyagent", SATCHEL);
  machine.env.TINY_PRIVATE_KEY = agent.secret;
  return {
    relay,
    agent,
    run: (args, options?) => machine.exec([tinyagent, ...args], options),
    rpc: () => new LineClient(machine.spawn([tinyagent, "rpc", "--relay", relay.url])),
    async [Symbol.asyncDispose]() {
      await relay[Symbol.asyncDispose]();
      machine[Symbol.dispose]();
    },
  };
}

Deno.test("keygen makes a pair that call accepts, with Go's flags", async () => {
  await using t = setUp();
  const { stdout } = await t.run(["keygen"]);
  assert.match(stdout, /^\{"pubkey":"[0-9a-f]{64}","secret":"[0-9a-f]{64}"\}\n$/);
  const { pubkey, secret } = JSON.parse(stdout);
  assert.equal(parseIdentity(secret).pubkey, pubkey);
  assert.deepEqual(
    await t.run(["call", `-relay=${t.relay.url}`, "-key-env", "K", "identity"], {
      env: { K: secret },
    }),
    { code: 0, stdout: `{"pubkey":"${pubkey}"}\n`, stderr: "" },
  );
});

Deno.test("every failure is one line on stderr and exit 1", async () => {
  await using t = setUp();
  const relay = ["--relay", t.relay.url];
  const cases = [
    [[], /^usage/],
    [["run", "-e", "1"], /^usage/],
    [["rpc", "-h"], /^usage/],
    [["mcp"], /--relay is required/],
    [["rpc", "--nope"], /no flag --nope/],
    [["rpc", ...relay, "--key-env", t.agent.secret], /name of the variable/],
    [["rpc", ...relay], /^TINY_PRIVATE_KEY is not set\n/, "${TINY_PRIVATE_KEY}"],
    [["call", ...relay, "subscribe"], /unknown method "subscribe"/],
    [["call", ...relay, "query", "{"], /not valid JSON/],
    [
      ["call", ...relay, "publish", '{"event":{"kind":7}}'],
      /^relay HTTP 400 Bad Request: .*kind 7/,
    ],
    [["diagnose", ...relay, "--kinds", "9,70000"], /--kinds takes/],
    [["mcp", ...relay, "--tools", "post_message"], /needs --allow-writes/],
    [["mcp", ...relay, "--allow-writes", "--tools", "publish_event"], /not an offered tool/],
    [["mcp", ...relay, "--tools", ",,"], /names no tool/],
  ];
  for (const [args, reason, key = t.agent.secret] of cases) {
    const { code, stdout, stderr } = await t.run(args, { env: { TINY_PRIVATE_KEY: key } });
    assert.deepEqual([code, stdout, stderr.split("\n").length], [1, "", 2], stderr);
    assert.match(stderr, reason);
    assert.ok(!stderr.includes(t.agent.secret));
  }
});

Deno.test("diagnose prints its report in order, and exits by the verdict", async () => {
  await using t = setUp();
  const diagnose = (...args) => t.run(["diagnose", "--relay", t.relay.url, ...args]);
  const good = await diagnose("--rooms", " build,,", "--kinds=9,12");
  assert.deepEqual([good.code, good.stderr], [0, ""]);
  assert.equal(
    Object.keys(JSON.parse(good.stdout)).join(" "),
    "relay pubkey transport authentication member role grant state enforced allows rate expires " +
      "needs missing verdict advice",
  );
  const lacking = await diagnose("--rooms", "attic");
  assert.deepEqual([lacking.code, lacking.stderr], [
    2,
    "needs-grant: call request_grant with rooms attic\n",
  ]);
  t.relay.intercept = () => new Response("", { status: 503 });
  assert.equal((await diagnose()).code, 3);
});

Deno.test("rpc serves all nine methods and its notifications", async () => {
  await using t = setUp();
  await using rpc = t.rpc();
  const result = async (method, params?) => {
    const answer = await rpc.call(method, params);
    assert.deepEqual(Object.keys(answer), ["id", "result"], JSON.stringify(answer));
    return answer.result;
  };
  assert.deepEqual(await result("identity"), { pubkey: t.agent.pubkey });
  assert.equal(await result("query", { filter: {} }), null);
  assert.deepEqual(await result("subscribe", { subscription: "s", filter: { kinds: [9] } }), {
    subscribed: true,
  });
  await rpc.next((line) => line.event === "connected" && line.subscription === "s");

  const draft = { kind: 9, content: "héllo", tags: [["h", "build"]], created_at: 1e9, id: "x" };
  const [event, again] = await Promise.all([1, 2].map(() => result("publish", { event: draft })));
  assert.equal(again.id, event.id);
  assert.equal((await rpc.next((line) => line.event === "event")).data.id, event.id);
  assert.deepEqual(
    await result("query", { filter: [{ kinds: [9] }, { "#h": ["build"] }] }),
    t.relay.events,
  );

  const file = await result("upload", {
    room: "build",
    filename: "dir/a..b ü.png",
    type: "image/png",
    data: "AAEC",
  });
  assert.equal(file.filename, "a..b ü.png");
  assert.deepEqual(await result("download", { path: `/media/${file.sha256}` }), {
    data: "AAEC",
    type: "image/png",
  });
  const body = { method: "browsegrant", params: [{}] };
  assert.equal(
    (await result("request", { path: "/manage/rpc", method: "POST", body })).result.role,
    "agent",
  );
  assert.equal((await result("diagnose", { kinds: [7] })).verdict, "needs-grant");

  for (const stopped of [true, false]) {
    assert.deepEqual(await result("unsubscribe", { subscription: "s" }), { stopped });
  }
  assert.deepEqual((await rpc.next((line) => line.event === "error")).data, {
    message: "context canceled",
  });
});

Deno.test("rpc survives bad lines, and answers what is running when its input ends", async () => {
  await using t = setUp();
  const rpc = t.rpc();
  const gate = Promise.withResolvers();
  t.relay.intercept = (_route, proceed) => gate.promise.then(proceed);
  const slow = rpc.call("diagnose");
  for (const line of ["", "{", "[]"]) rpc.write(line);
  const failures = [
    ["toString", {}, /^unknown method "toString"$/],
    ["subscribe", {}, /^subscription is required$/],
    ["upload", { data: "AA==" }, /^room is required$/],
    ["upload", { room: "build", data: "" }, /^invalid upload/],
    ["upload", { room: "build", data: "A" }, /^invalid attachment data/],
    ["download", {}, /^path is required$/],
    ["request", { path: "/%2e%2e/x" }, /^unsafe path$/],
    ["query", { filter: { "#h": "build" } }, /^invalid params/],
  ];
  for (const [method, params, reason] of failures) {
    assert.match((await rpc.call(method, params)).error.message, reason);
  }
  assert.equal(
    rpc.received.filter((line) => /^invalid request/.test(line.error.message) && !("id" in line))
      .length,
    3,
  );
  const ended = rpc.end();
  gate.resolve();
  assert.deepEqual([(await slow).result.verdict, await ended], ["ok", 0]);
});

Deno.test("HTTP and the websocket go through the proxy that the environment names", async () => {
  await using t = setUp();
  const asked = [];
  await using proxy = serve((request) => {
    asked.push(`${request.method} ${request.url}`);
    return new Response("no way", { status: 403 });
  });
  for (const call of [["request", '{"path":"/readyz"}'], ["query", '{"filter":{}}']]) {
    const { code } = await t.run(["call", "--relay", t.relay.url, ...call], {
      env: { HTTP_PROXY: proxy.url },
    });
    assert.equal(code, 1);
  }
  assert.deepEqual([asked.length, t.relay.paths], [2, []]);
  const env = { http_proxy: proxy.url, NO_PROXY: "127.0.0.1" };
  assert.equal(
    (await t.run(["call", "--relay", t.relay.url, "query", '{"filter":{}}'], { env })).stdout,
    "null\n",
  );
});

Deno.test("install provides the name tinyagent, and never takes it from another program", async () => {
  using machine = new Machine();
  const link = join(machine.home, ".local/bin/tinyagent");
  const env = { TINY_PRIVATE_KEY: newUser().secret };
  machine.link(".local/bin/tinyagent", "/moved/away/satchel", machine.home);
  assert.match(
    (await machine.satchel(["install"], { env })).stdout,
    /Linked .*tinyagent[^]*to PATH/,
  );
  assert.equal((await machine.exec([link, "keygen"])).code, 0);

  machine.write({ "profiles/work/SOUL.md": "" }, machine.hermesHome);
  await machine.satchel(["install", "--profile", "work"]);
  await machine.satchel(["uninstall"]);
  assert.ok(statIfPresent(link));
  await machine.satchel(["uninstall", "--profile", "work"]);
  assert.ok(!statIfPresent(link));

  Deno.writeTextFileSync(link, "theirs");
  assert.match(
    (await machine.satchel(["install"], { env })).stdout,
    /another program, and was left alone/,
  );
  await machine.satchel(["uninstall"]);
  assert.equal(machine.read(link), "theirs");
});
