import assert from "node:assert/strict";
import { join } from "node:path";
import { setUpHermes } from "../support/hermes.ts";
import { Machine } from "../support/machine.ts";
import { PYTHON, testNeeding } from "../support/needs.ts";

const SCENARIOS = join(import.meta.dirname, "bridge_scenarios.py");

for (
  const scenario of [
    "loading starts nothing",
    "sessions run at once in their own directories",
    "an interrupt cancels one call",
    "a dead backend is reported and replaced",
    "a frozen backend is replaced",
    "approval goes to the prompt of hermes",
    "settings follow the config and secrets stay behind",
    "each home has its own backend",
    "other loaders are served",
  ]
) {
  testNeeding("Hermes", "Landlock")(`bridge: ${scenario}`, async () => {
    using machine = new Machine();
    await setUpHermes(machine);
    const { stdout, stderr } = await machine.exec([
      PYTHON,
      SCENARIOS,
      scenario.replaceAll(" ", "_"),
    ]);
    assert.equal(stdout.trim().split("\n").at(-1), "passed", stderr);
  });
}

Deno.test("the backend tells a bridge from a newer Satchel to install again", async () => {
  using machine = new Machine();
  const settings = { hermesHome: machine.hermesHome, env: {}, config: {} };
  const lines = [{ protocol: 999, settings }, { id: 1, method: "tool", params: {} }];
  const stdin = lines.map((line) => `${JSON.stringify(line)}\n`).join("");
  const { code, stdout } = await machine.satchel(["backend"], { stdin });
  assert.equal(code, 0);
  assert.match(JSON.parse(stdout).error, /satchel install/);
});
