import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { testOnBothPaths } from "../support/both_paths.ts";
import { finish, Machine, SATCHEL, SECRET } from "../support/machine.ts";
import { testNeeding } from "../support/needs.ts";
import { commandLine, eventually, isAlive, SPINNER, spinnerPid } from "../support/processes.ts";

const test = testNeeding("Landlock");

testOnBothPaths(
  "at its timeout a script is killed, and its output so far is kept",
  async (Machine) => {
    using machine = new Machine();
    const result = await machine.js({ code: `console.log("before"); ${SPINNER}`, timeout: 3 });
    assert.equal(result.details.timed_out, true);
    assert.equal(result.details.stdout, "before\n");
    assert.match(result.error, /timed out after 3 s/);
    assert.ok(!isAlive(await spinnerPid(machine.work)));
  },
);

test("only the settings allow a timeout over 600 s", async () => {
  using machine = new Machine();
  assert.match((await machine.js({ code: "", timeout: 601 })).error, /at most 600/);
  machine.configure({ max_timeout: 1000 });
  assert.equal((await machine.js({ code: "", timeout: 601 })).ok, true);
});

for (const [signal, exitCode] of [["SIGINT", 130], ["SIGTERM", 143], ["SIGKILL", 137]] as const) {
  test(`a script ends when Satchel gets ${signal}`, async () => {
    using machine = new Machine({ "a.js": SPINNER });
    const satchel = machine.spawn([SATCHEL, "run", "--timeout=600", "a.js"]);
    const pid = await spinnerPid(machine.work);
    satchel.kill(signal);
    assert.equal((await finish(satchel)).code, exitCode);
    await eventually("the script to end", () => !isAlive(pid));
  });
}

test("the folder of a killed run is swept by the next, and no input was in argv", async () => {
  using machine = new Machine();
  const code = `require("fs").writeFileSync("home", process.env.HOME); ${SPINNER} // ${SECRET}`;
  const satchel = machine.spawn([SATCHEL, "tool", "run_javascript", "-"]);
  const ended = finish(satchel, JSON.stringify({ code, args: [SECRET], env: { KEY: SECRET } }));
  const argv = commandLine(await spinnerPid(machine.work));
  satchel.kill("SIGKILL");
  await ended;
  assert.ok(argv.includes("--deny-net") && !argv.includes(SECRET));
  await machine.print({ code: "" });
  assert.ok(!existsSync(machine.read("home")));
});

testOnBothPaths("memory is capped, whatever holds it", async (Machine) => {
  using machine = new Machine();
  const hogs = [
    "const all = []; for (let i = 0; i < 70; i++) all.push(Buffer.alloc(1e7, 1))",
    "new ArrayBuffer(2 ** 30)",
    "const all = []; for (let i = 0; i < 100; i++) all.push(new Array(1e6).fill(0.5))",
    `const { Worker } = require("worker_threads");
     const hog = "const b = Buffer.alloc(3e8, 1); setInterval(() => b.length, 1000)";
     for (let i = 0; i < 3; i++) new Worker(hog, { eval: true })`,
  ];
  for (const code of hogs) {
    assert.match((await machine.js({ code })).error, /out of memory: the limit is 512 MiB/, code);
  }
  assert.equal(
    await machine.print({ code: "console.log(Buffer.alloc(4e8, 1).length)" }),
    "400000000",
  );
  machine.write({ "pool.js": 'new (require("worker_threads").Worker)("", { eval: true })' });
  assert.match((await machine.js({ code: 'require("./pool")' })).error, /Worker had no room/);
  machine.configure({ memory_mb: 1500 });
  assert.equal((await machine.js({ code: hogs[0] })).ok, true);
});

testOnBothPaths("a file's size is capped", async (Machine) => {
  using machine = new Machine();
  machine.configure({ file_mb: 1 });
  const { error } = await machine.js({
    code: 'require("fs").writeFileSync("a", Buffer.alloc(3e6))',
  });
  assert.match(error, /limit of 1 MiB/);
  assert.equal(machine.read("a").length, 1024 * 1024);
});

testOnBothPaths(
  "each stream keeps 64 KB: its head and its tail, in whole characters",
  async (Machine) => {
    using machine = new Machine();
    const { details } = await machine.js({
      code: `console.log("first"); for (let i = 0; i < 500; i++) console.log("😀".repeat(10_001));
      console.log("last"); console.error("é".repeat(32_767) + "x"); process.exit(0);`,
    });
    assert.match(details.stdout, /^first\n[😀\n]+\[\d+ bytes omitted\][😀\n]+last\n$/u);
    assert.ok(Buffer.byteLength(details.stdout) <= 65_536);
    assert.equal(Buffer.byteLength(details.stderr), 65_536);
    assert.deepEqual([details.stdout_truncated, details.stderr_truncated], [true, false]);
  },
);
