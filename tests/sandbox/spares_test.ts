import assert from "node:assert/strict";
import { join } from "node:path";
import { listIfPresent } from "../../src/core/paths.ts";
import { startBackend } from "../support/backend.ts";
import { CACHE, Machine } from "../support/machine.ts";
import { testNeeding } from "../support/needs.ts";
import { descendantsOf, eventually, isAlive, procFile } from "../support/processes.ts";

const test = testNeeding("Landlock");

/** Runs a script, and gives the spare that it leaves the time to finish starting. */
async function prime(backend, args = {}, options = {}) {
  await backend.js({ code: "", ...args }, options);
  await eventually(
    "a spare that waits",
    () => descendantsOf(backend.pid).some((pid) => /poll/.test(procFile(pid, "wchan"))),
  );
}

test("a spare serves one script, and keeps nothing of the one before", async () => {
  using machine = new Machine();
  await using backend = startBackend(machine);
  const code =
    "console.log(process.pid, globalThis.left, process.env.LEFT); globalThis.left = process.env.LEFT = 1";
  const pids = new Set();
  for (let round = 0; round < 3; round++) {
    await prime(backend);
    const { warm, stdout } = (await backend.js({ code })).details;
    assert.equal(warm, true);
    assert.match(stdout, /^\d+ undefined undefined/);
    pids.add(stdout);
  }
  assert.equal(pids.size, 3);
});

test("a spare with an approved grant serves no call without it", async () => {
  using machine = new Machine();
  await using backend = startBackend(machine);
  await prime(backend, { allow_outside_workdir: true }, { yes: true });
  const result = await backend.js({ code: 'require("fs").readFileSync("../outside/secret.txt")' });
  assert.deepEqual([result.ok, result.details.warm], [false, false]);
});

test("what changed after a spare started is seen all the same", async () => {
  using machine = new Machine({ ".git/config": "" });
  await using backend = startBackend(machine);
  const after = async (change: () => void, args: object) => {
    await prime(backend);
    change();
    const { details } = await backend.js(args);
    return details.stdout.trim() || details.stderr;
  };
  const write = (files) => () => machine.write(files);
  const late = {
    "node_modules/late/index.js": "module.exports = 1",
    "a.mjs": 'import n from "late"; console.log(n)',
  };
  assert.equal(await after(write(late), { file: "a.mjs" }), "1");
  const typed = { "package.json": '{"type": "module"}', "a.js": "console.log(typeof require)" };
  assert.equal(await after(write(typed), { file: "a.js" }), "undefined");
  assert.equal(await after(write({ "package.json": "{}" }), { file: "a.js" }), "function");

  const throughLink = { code: 'require("fs").writeFileSync("link/config", "x")' };
  assert.match(await after(() => machine.link("link", ".git"), throughLink), /write access/);
  Deno.removeSync(join(machine.work, "link"));
  const replace = () => {
    Deno.renameSync(machine.work, `${machine.work}.old`);
    machine.write({ "new": "" });
  };
  assert.equal(
    await after(replace, { code: 'console.log(require("fs").readdirSync(".").join())' }),
    "new",
  );
});

test("spares are few, a dead one is passed over, and none outlives the backend", async () => {
  using machine = new Machine({ "a/x": "", "b/x": "", "c/x": "", "d/x": "" });
  const backend = startBackend(machine);
  for (const cwd of ["a", "b", "c", "d"]) await prime(backend, { cwd });
  await eventually("two spares", () => descendantsOf(backend.pid).length === 2);
  for (const pid of descendantsOf(backend.pid)) Deno.kill(pid, "SIGKILL");
  await eventually("them to be reaped", () => descendantsOf(backend.pid).length === 0);
  assert.equal((await backend.js({ code: "", cwd: "d" })).ok, true);

  await prime(backend);
  const spares = descendantsOf(backend.pid);
  await backend[Symbol.asyncDispose]();
  await eventually("the spares to end", () => !spares.some(isAlive));
  assert.ok(
    !listIfPresent(join(CACHE, "scratch")).some(({ name }) => name.includes(`.${backend.pid}.`)),
  );
});
