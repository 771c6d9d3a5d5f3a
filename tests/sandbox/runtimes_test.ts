import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { stringify } from "yaml";
import { serve } from "../support/loopback.ts";
import { Machine, SATCHEL } from "../support/machine.ts";
import { NODE, testNeeding } from "../support/needs.ts";

const test = testNeeding("Landlock", "Node");

test("node_binary runs scripts on Node under the kernel layer, and the result says so", async () => {
  using machine = new Machine({
    "a.js": "console.log(typeof Deno, require.main === module, process.argv[2], process.env.A)",
    "a.test.js": 'require("node:test")("fails", () => { throw 1; })',
  });
  machine.configure({ node_binary: NODE });
  const env = { A: "b", NODE_OPTIONS: "--require ./missing" };
  const { summary, details } = await machine.js({ file: "a.js", args: ["a"], env });
  assert.equal(details.stdout, "undefined true a b\n");
  assert.deepEqual(details.confinement.layers, ["landlock", "seccomp"]);
  assert.match(summary, /on Node under the kernel layer alone/);
  assert.equal((await machine.js({ file: "a.test.js" })).ok, false);
});

test("the kernel layer alone refuses files, sockets, processes and signals", async () => {
  using machine = new Machine();
  await using decoy = serve(() => new Response());
  const path = join(machine.outside, "socket");
  using _socket = Deno.listen({ transport: "unix", path });
  machine.configure({ node_binary: NODE });
  const allowed = ['fs.writeFileSync("made", "")'];
  const refused = [
    `fs.readFileSync("${machine.outside}/secret.txt")`,
    `fs.writeFileSync("${machine.outside}/new", "")`,
    'fs.symlinkSync("/etc", "link")',
    `fetch("${decoy.url}")`,
    `new Promise((ok, no) => require("net").connect("${path}", ok).on("error", no).unref())`,
    'new Promise((ok, no) => require("dgram").createSocket("udp4").on("error", no).bind(0, "127.0.0.1", ok).unref())',
    'require("child_process").execFileSync(process.execPath, ["--version"])',
  ];
  assert.deepEqual(await machine.succeeding([...allowed, ...refused]), allowed);

  await using granted = serve(() => new Response());
  const fetches = [`fetch("${granted.url}")`, `fetch("${decoy.url}")`, refused[4]];
  const worked = await machine.succeeding(fetches, { allow_net: [granted.host] }, { yes: true });
  assert.deepEqual(worked, fetches.slice(0, 1));
  assert.deepEqual(decoy.paths, []);
});

test("the original plugin's node_binary carries over, and a wrong one is named", async () => {
  using machine = new Machine();
  const entries = { "hermes-js-plugin-builder": { settings: { node_binary: "/missing/node" } } };
  machine.write({ "config.yaml": stringify({ plugins: { entries } }) }, machine.hermesHome);
  assert.match((await machine.js({ code: "" })).error, /node_binary names \/missing\/node/);
  assert.match((await machine.tool("js_runtime_info", {})).error, /node_binary/);
});

test("js_runtime_info reports the runtimes, the limits and the protections", async () => {
  using machine = new Machine();
  const { ok, details } = await machine.tool("js_runtime_info", {});
  assert.deepEqual([ok, details.runtime.version, details.node], [true, Deno.version.deno, null]);
  assert.deepEqual([details.limits.timeout_seconds, details.limits.memory_mb], [30, 512]);
  assert.deepEqual([...new Set(Object.values(details.protections))], [true]);

  machine.configure({ node_binary: "node" });
  const onNode = await machine.tool("js_runtime_info", {}, { env: { PATH: dirname(NODE) } });
  assert.match(onNode.details.node.version, /^v\d+\./);
  assert.deepEqual([onNode.details.protections.files, onNode.details.protections.git], [
    true,
    false,
  ]);
});

test("with no Landlock, the flags hold and everything says that files are not confined", async () => {
  using machine = new Machine();
  const wrapper = join(import.meta.dirname, "../support/without_landlock.ts");
  const satchel = (...args: string[]) =>
    machine.exec([Deno.execPath(), "run", "-A", "--no-config", wrapper, SATCHEL, ...args]);
  const call = async (code: string) =>
    JSON.parse((await satchel("tool", "run_javascript", JSON.stringify({ code }))).stdout);

  const refused = await call(`require("fs").readFileSync("${machine.outside}/secret.txt")`);
  assert.match(refused.error, /ENOENT.*Files are not confined/);
  assert.deepEqual(refused.details.confinement.layers, ["deno-flags"]);
  assert.equal(refused.details.confinement.files_confined, false);
  assert.match((await satchel("doctor")).stdout, /warn +confinement: Files are not confined/);
  assert.match((await satchel("install", "--dry-run")).stdout, /Files are not confined/);
  assert.match((await satchel("permissions")).stdout, /files \(NOT ACTIVE\)/);

  machine.configure({ require_confinement: true });
  assert.match((await call("")).error, /Nothing was run, since require_confinement is set/);
  assert.equal((await satchel("doctor")).code, 1);
});
