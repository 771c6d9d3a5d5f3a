import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { listIfPresent } from "../../src/core/paths.ts";
import { finish, Machine, SATCHEL } from "../support/machine.ts";
import { descendantsOf, eventually } from "../support/processes.ts";
import { ROOT } from "../support/setup.ts";

const HELLO = ["run", "-e", "console.log(6 * 7)"];
const WORKED = { code: 0, stdout: "42\n", stderr: "" };
const NOBODY = Deno.uid() === 0 ? 65_534 : undefined;

/** A machine that has never run Satchel, and has nothing on its PATH. */
function newMachine() {
  const machine = new Machine();
  Object.assign(machine.env, { SATCHEL_CACHE_DIR: "", PATH: "", TMPDIR: machine.outside });
  return Object.assign(machine, { cache: join(machine.home, ".cache/satchel") });
}

const drafts = (cache: string) => listIfPresent(cache).filter(({ name }) => /^unpack/.test(name));

Deno.test("several first runs at once all work, and leave one private copy", async () => {
  using machine = newMachine();
  const results = await Promise.all([1, 2, 3, 4].map(() => machine.satchel(HELLO)));
  assert.deepEqual(results, Array(4).fill(WORKED));
  assert.match(readdirSync(machine.cache).sort().join(), /^[0-9a-f]{20},scratch$/);
  assert.equal(Deno.statSync(machine.cache).mode & 0o777, 0o700);
});

Deno.test("a killed first run, or a cache that lost a file, is mended by the next", async () => {
  using machine = newMachine();
  const first = machine.spawn([SATCHEL, ...HELLO]);
  await eventually("the unpacking to start", () => drafts(machine.cache).length > 0);
  for (const pid of [first.pid, ...descendantsOf(first.pid)]) {
    await Promise.try(() => Deno.kill(pid, "SIGKILL")).catch(() => {});
  }
  await finish(first);
  assert.deepEqual(await machine.satchel(HELLO), WORKED);
  assert.deepEqual(drafts(machine.cache), []);

  Deno.removeSync(join(machine.cache, readdirSync(machine.cache).sort()[0], "deno"));
  assert.deepEqual(await machine.satchel(HELLO), WORKED);
});

Deno.test("a user who is not root, with a read-only home, gets a cache elsewhere", async () => {
  using machine = newMachine();
  Deno.chmodSync(machine.root, 0o755);
  Deno.chmodSync(machine.home, 0o555);
  for (const folder of [machine.work, machine.outside]) Deno.chmodSync(folder, 0o777);
  const lockOut = 'require("fs").mkdirSync(process.env.HOME + "/a", 0); console.log(42)';
  assert.deepEqual(await machine.satchel(["run", "-e", lockOut], { uid: NOBODY }), WORKED);
  assert.deepEqual(
    readdirSync(join(machine.outside, `satchel-${NOBODY ?? Deno.uid()}/scratch`)),
    [],
  );

  const env = { SATCHEL_CACHE_DIR: machine.cache };
  const { code, stderr } = await machine.satchel(HELLO, { uid: NOBODY, env });
  assert.equal(code, 1);
  assert.match(stderr, /^satchel: Cannot use .* as a cache\. Set SATCHEL_CACHE_DIR[^\n]*\n$/);
});

Deno.test("it works through a link, with awkward paths and a deno.json above its cache", async () => {
  using machine = newMachine();
  machine.write({ "deno.json": "{", "package.json": "{" }, machine.outside);
  machine.link("my bin/satchel", SATCHEL, machine.outside);
  machine.write({ "a.js": "console.log(42)" });
  const env = { XDG_CACHE_HOME: join(machine.outside, "caché, 100% #1") };
  for (const args of [HELLO, ["run", "a.js"]]) {
    assert.deepEqual(
      await machine.exec([`${machine.outside}/my bin/satchel`, ...args], { env }),
      WORKED,
    );
  }
});

const isArchive = Deno.readFileSync(SATCHEL)[0] === "#".charCodeAt(0);

Deno.test("a cut-off download says so, and caches nothing", { ignore: !isArchive }, async () => {
  using machine = newMachine();
  const cut = join(machine.outside, "satchel");
  Deno.writeFileSync(cut, Deno.readFileSync(SATCHEL).subarray(0, -6), { mode: 0o755 });
  const { code, stderr } = await machine.exec([cut, ...HELLO]);
  assert.equal(code, 1);
  assert.match(stderr, /ownload .*again/);
  assert.deepEqual(readdirSync(machine.cache), []);
});

Deno.test("the source runs a script without a build", async () => {
  using machine = newMachine();
  const info = await new Deno.Command(Deno.execPath(), { args: ["info", "--json"] }).output();
  const env = { DENO_DIR: JSON.parse(Buffer.from(info.stdout).toString()).denoDir };
  const start = [Deno.execPath(), "run", "-A", "--cached-only", join(ROOT, "src/main.ts")];
  assert.deepEqual(await machine.exec([...start, ...HELLO], { env }), WORKED);
});
