import assert from "node:assert/strict";
import { FakeRelay } from "../fakes/relay.ts";
import { Machine, SATCHEL, SECRET } from "../support/machine.ts";
import { eventually, isAlive, SPINNER, spinnerPid } from "../support/processes.ts";
import { LineClient } from "../tiny/line_client.ts";
import { connectMcp } from "./client.ts";

const RPC = { jsonrpc: "2.0" };

Deno.test("with no flags the sandbox is served, and nobody to ask means no", async () => {
  using machine = new Machine();
  await using mcp = await connectMcp(machine, []);
  assert.deepEqual(await mcp.names(), ["run_javascript", "js_runtime_info"]);
  const ran = await mcp.call("run_javascript", { code: "console.log(process.cwd())" });
  assert.deepEqual([ran.isError, ran.structuredContent.details.stdout], [
    false,
    `${machine.work}\n`,
  ]);
  const refused = await mcp.call("run_javascript", { code: "", allow_outside_workdir: true });
  assert.ok(refused.isError && refused.content[0].text.includes("Nothing was run"));
  assert.match(
    (await machine.satchel(["mcp", "--toolsets", "nope"])).stderr,
    /no toolset "nope".* js/,
  );
});

Deno.test("approval goes through elicitation", async () => {
  using machine = new Machine();
  const actions = ["decline", "cancel", "accept"];
  const questions = [];
  await using mcp = await connectMcp(machine, ["--toolsets=js"], ({ message }) => {
    questions.push(message);
    return { action: actions.shift(), content: {} };
  });
  const args = { file: `${machine.outside}/secret.js`, allow_outside_workdir: true };
  for (const expected of [undefined, undefined, `${SECRET}\n`]) {
    assert.equal(
      (await mcp.call("run_javascript", args)).structuredContent.details.stdout,
      expected,
    );
  }
  assert.match(questions[0], /outside the working directory/);
});

Deno.test("served beside a relay's tools, a script cannot see the key", async () => {
  using machine = new Machine();
  await using relay = new FakeRelay();
  const { secret } = relay.addAgent();
  machine.env.TINY_PRIVATE_KEY = secret;
  await using mcp = await connectMcp(machine, ["--toolsets", "js", "--relay", relay.url]);
  assert.match((await mcp.names()).join(), /run_javascript.*list_rooms/);
  const { content } = await mcp.call("run_javascript", { code: "console.log({ ...process.env })" });
  assert.ok(content[0].text.includes("HOME") && !content[0].text.includes(secret));
});

Deno.test("bad lines get JSON-RPC errors, and a pipe gets its answers before the end", async () => {
  using machine = new Machine();
  const mcp = new LineClient(machine.spawn([SATCHEL, "mcp"]));
  for (
    const line of ["", "{", "[]", { ...RPC, id: null, method: "ping" }, { id: "a", method: "ping" }]
  ) {
    mcp.write(line);
  }
  assert.equal((await mcp.call("nope", {}, RPC)).error.code, -32601);
  assert.equal((await mcp.call("tools/call", {}, RPC)).error.code, -32602);
  assert.deepEqual(mcp.received.slice(0, 3).map(({ id, error }) => [id, error.code]), [
    [null, -32700],
    [null, -32700],
    ["a", -32600],
  ]);
  for (const [asked, given] of [["2024-11-05", "2024-11-05"], ["1999", "2025-06-18"]]) {
    const { result } = await mcp.call("initialize", { protocolVersion: asked }, RPC);
    assert.equal(result.protocolVersion, given);
  }
  const last = mcp.call("tools/call", { name: "run_javascript", arguments: { code: "" } }, RPC);
  assert.deepEqual([await mcp.end(), (await last).result.isError], [0, false]);
});

Deno.test("the server ends with its input, and takes a running script with it", async () => {
  using machine = new Machine();
  const mcp = new LineClient(machine.spawn([SATCHEL, "mcp"]));
  mcp.call(
    "tools/call",
    { name: "run_javascript", arguments: { code: SPINNER, timeout: 600 } },
    RPC,
  );
  const pid = await spinnerPid(machine.work);
  assert.equal(await mcp.end(), 0);
  await eventually("the script to end", () => !isAlive(pid));
});
