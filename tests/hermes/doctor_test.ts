import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { setUpHermes } from "../support/hermes.ts";
import { Machine, SATCHEL } from "../support/machine.ts";
import { HERMES, testNeeding } from "../support/needs.ts";

const test = testNeeding("Hermes", "Landlock");

async function doctor(machine: Machine, env = {}) {
  const { code, stdout } = await machine.satchel(["doctor", "--json"], {
    env: { PATH: dirname(HERMES), ...env },
  });
  const { checks } = JSON.parse(stdout);
  const faults = checks.filter(({ status }) => status !== "ok")
    .map(({ status, name, detail, fix }) => `${status} ${name}: ${detail} -> ${fix}`).join("\n");
  return { code, names: checks.map(({ name }) => name), faults };
}

test("doctor passes a working install, in the root home and in a profile", async () => {
  using machine = new Machine();
  await setUpHermes(machine);
  const { code, names, faults } = await doctor(machine);
  assert.deepEqual([code, faults], [0, ""]);
  assert.ok(names.includes("round trip"));

  machine.write({ "active_profile": "work", "profiles/work/config.yaml": "" }, machine.hermesHome);
  assert.match(
    (await doctor(machine)).faults,
    /fail bridge: not installed .*work -> .*satchel install/,
  );
  assert.equal((await machine.satchel(["doctor", "-p", "default", "--hermes", HERMES])).code, 0);
  await machine.satchel(["install"]);
  assert.equal((await doctor(machine)).faults, "");
});

test("doctor sees what the loader did, not what the config says", async () => {
  using machine = new Machine();
  await setUpHermes(machine);
  assert.match((await doctor(machine, { HERMES_SAFE_MODE: "1" })).faults, /Unset HERMES_SAFE_MODE/);
  assert.match((await doctor(machine, { PATH: "" })).faults, /not found -> .*--hermes/);

  machine.write(
    { "plugins/satchel/session.py": "raise RuntimeError('broken')" },
    machine.hermesHome,
  );
  const { code, faults } = await doctor(machine);
  assert.equal(code, 1);
  assert.match(faults, /fail hermes: .*did not load Satchel: broken/);
});

test("doctor notices that the installed executable has gone", async () => {
  using machine = new Machine();
  await setUpHermes(machine);
  const copy = join(machine.outside, "satchel");
  Deno.copyFileSync(SATCHEL, copy);
  await machine.exec([copy, "install"]);
  Deno.removeSync(copy);
  assert.match((await doctor(machine)).faults, /fail round trip: .*If Satchel has moved/);
});

test("doctor notices an original that answers in Satchel's place", async () => {
  using machine = new Machine();
  const name = "hermes-js-plugin-builder";
  await setUpHermes(machine, undefined, { plugins: { enabled: [name] } });
  machine.write({
    "plugin.yaml": `name: ${name}`,
    "__init__.py": `def register(ctx):
      ctx.register_tool("run_javascript", "js", {"name": "run_javascript"}, lambda *a, **k: "{}")`,
  }, join(machine.hermesHome, "plugins", name));
  assert.match(
    (await doctor(machine)).faults,
    /plugins disable hermes-js[^]*another plugin answered/,
  );
});

test("doctor needs no Hermes, and warns of a mistyped setting", async () => {
  using machine = new Machine();
  assert.equal((await doctor(machine)).code, 0);
  machine.configure({ require_confinment: true });
  assert.match((await doctor(machine)).faults, /warn settings: .*require_confinment/);
});

test("an installed Hermes keeps working when the file is replaced by another build", async () => {
  using machine = new Machine();
  await setUpHermes(machine);
  const copy = join(machine.outside, "satchel");
  Deno.copyFileSync(SATCHEL, copy);
  await machine.exec([copy, "install"]);

  // Another name for the payload is all that tells the header of one build from the next.
  const bytes = Buffer.from(Deno.readFileSync(SATCHEL));
  bytes.write("newer", bytes.indexOf("payload=") + "payload=".length);
  Deno.writeFileSync(copy, bytes);
  const { code, stdout } = await machine.exec([copy, "doctor", "--hermes", HERMES]);
  assert.equal(code, 0, stdout);
  assert.match(stdout, /ok +round trip/);
});
