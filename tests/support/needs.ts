import { join } from "node:path";
import { findProgram, isExecutable, statIfPresent } from "../../src/core/paths.ts";
import { confinementGap, probeKernel } from "../../src/sandbox/mod.ts";
import { VENV, VITEST } from "./setup.ts";

export const HERMES = join(VENV, "bin/hermes");
export const PYTHON = join(VENV, "bin/python");

/** The real binary, since a version manager's shim cannot start in the sandbox. */
export const NODE = findProgram("node") && new TextDecoder().decode(
  new Deno.Command("node", { args: ["-p", "process.execPath"] }).outputSync().stdout,
).trim();

export const CHROMIUM = Deno.env.get("SATCHEL_TEST_CHROMIUM") ??
  ["chromium", "chromium-browser", "google-chrome"].map((name) => findProgram(name)).find(Boolean);

const PRESENT = {
  Hermes: isExecutable(HERMES),
  Chromium: Boolean(CHROMIUM),
  Vitest: Boolean(statIfPresent(join(VITEST, "vitest"))),
  Node: Boolean(NODE),
  Landlock: confinementGap(await probeKernel()) === undefined,
};

/** `Deno.test` for tests that need something from outside: skipped loudly, and failed in CI. */
export function testNeeding(...needs: (keyof typeof PRESENT)[]) {
  const missing = needs.filter((need) => !PRESENT[need]).join(" and ");
  return (name: string, fn: (context: Deno.TestContext) => unknown) => {
    if (!missing) return Deno.test(name, fn);
    if (Deno.env.get("CI")) {
      return Deno.test(name, () => {
        throw new Error(`This test needs ${missing}, which CI must have.`);
      });
    }
    console.error(`!!! NOT RUN, because ${missing} is missing: ${name}`);
    Deno.test.ignore(name, fn);
  };
}
