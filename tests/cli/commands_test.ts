import assert from "node:assert/strict";
import { join } from "node:path";
import { COMMANDS } from "../../src/cli/commands.ts";
import { VERSION } from "../../src/core/version.ts";
import { serve } from "../support/loopback.ts";
import { Machine, SECRET } from "../support/machine.ts";

Deno.test("run gives a script its arguments and streams, and takes its exit code", async () => {
  using machine = new Machine({
    "a.js":
      `console.log(process.argv.slice(2).join(), require("fs").readFileSync(0, "utf8").repeat(1e5));
      console.error("warned"); process.exit(7)`,
  });
  assert.deepEqual(await machine.satchel(["run", "a.js", "--json", "--help"], { stdin: "x" }), {
    code: 7,
    stdout: `--json,--help ${"x".repeat(1e5)}\n`,
    stderr: "warned\n",
  });
  const asJson = await machine.satchel(["run", "--json", "a.js"], { stdin: "x" });
  assert.deepEqual([asJson.code, JSON.parse(asJson.stdout).details.stdout_truncated], [7, true]);
  assert.equal((await machine.satchel(["run", "--timeout", "0.5", "-e", "for (;;);"])).code, 124);
});

Deno.test("the flags of run are the operator's grants, and a refusal names the flag", async () => {
  using machine = new Machine();
  await using server = serve(() => new Response("reached"));
  const run = (...args: string[]) => machine.satchel(["run", ...args], { env: { MINE: "passed" } });
  const read = 'console.log(require("fs").readFileSync("../outside/secret.txt", "utf8"))';
  const get =
    `console.log(await (await fetch("${server.url}")).text(), process.env.A, process.env.MINE)`;

  assert.match((await run("-e", read)).stderr, /satchel: .*--allow-read/);
  assert.ok((await run("-e", get)).stderr.includes(`needs --allow-net ${server.host}`));
  for (const flag of ["--allow-read=../outside", "--allow-outside-workdir"]) {
    assert.equal((await run(flag, "-e", read)).stdout, `${SECRET}\n`);
  }
  assert.equal((await run(join(machine.outside, "secret.js"))).stdout, `${SECRET}\n`);
  const { stdout } = await run("--allow-net", server.host, "--env=A=b=c", "--env=MINE", "-e", get);
  assert.equal(stdout, "reached b=c passed\n");
});

Deno.test("tool lists the tools, and takes JSON as an argument or on stdin", async () => {
  using machine = new Machine();
  assert.match((await machine.satchel(["tool", "--list"])).stdout, /run_javascript +Run /);
  const call = async (args: string[], stdin = "") =>
    JSON.parse((await machine.satchel(["tool", ...args], { stdin })).stdout);
  assert.equal((await call(["run_javascript", '{"code": ""}'])).ok, true);
  assert.equal((await call(["run_javascript", "-"], '\uFEFF{"code": ""}\r\n')).ok, true);
  assert.match((await call(["nope"])).error, /no tool "nope".*run_javascript/);
  const { error } = await call(["run_javascript", "-"], SECRET);
  assert.ok(error.includes("not valid JSON") && !error.includes(SECRET));
});

Deno.test("every command has help, and a usage error exits 2 with nothing on stdout", async () => {
  using machine = new Machine();
  assert.equal((await machine.satchel(["--version"])).stdout, `satchel ${VERSION}\n`);
  for (const { name } of COMMANDS) {
    assert.match((await machine.satchel([name, "--help"])).stdout, /Usage:[^]*Examples:/);
  }
  for (const args of [["nope"], ["run"], ["run", "--timeout=x", "a.js"], ["install", "--force"]]) {
    const { code, stdout, stderr } = await machine.satchel(args);
    assert.deepEqual([code, stdout], [2, ""]);
    assert.match(stderr, /^satchel: .*\nSee `satchel/);
  }
});

Deno.test("a mistyped command gets a suggestion", async () => {
  using machine = new Machine();
  assert.match((await machine.satchel(["docter"])).stderr, /Did you mean doctor\?/);
  assert.match((await machine.satchel(["perm"])).stderr, /Did you mean permissions\?/);
  assert.doesNotMatch((await machine.satchel(["xyzzy"])).stderr, /Did you mean/);
});

Deno.test("bash completes commands, subcommands and flags", async () => {
  using machine = new Machine();
  const script = (await machine.satchel(["completions", "bash"])).stdout;
  const complete = async (line: string) => {
    const ask =
      `COMP_WORDS=(${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _satchel; echo \${COMPREPLY[@]}`;
    return (await machine.exec(["/bin/bash", "-c", `${script}\n${ask}`])).stdout.trim();
  };
  assert.equal(await complete("satchel pl"), "plugin");
  assert.equal(await complete("satchel plugin p"), "pack preview");
  assert.equal(await complete("satchel run --allow-n"), "--allow-net");
});

Deno.test("permissions shows each guarantee with its layers, and each command", async () => {
  using machine = new Machine();
  const { stdout } = await machine.satchel(["permissions"]);
  assert.match(stdout, /network \(active\): None\n +Deno +--deny-net.*\n +kernel +seccomp/);
  assert.match(stdout, /uninstall +read, write, env, sys\n/);
});
