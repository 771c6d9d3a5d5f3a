import assert from "node:assert/strict";
import { startBackend } from "./backend.ts";
import { Machine } from "./machine.ts";
import { testNeeding } from "./needs.ts";
import { descendantsOf, eventually } from "./processes.ts";

/** Runs each script in a spare, which an empty script with the same grant has left behind. */
class WarmMachine extends Machine {
  override async js(args, options = {}) {
    await using backend = startBackend(this, options);
    const mentions = /Worker/.test(args.code) ? "// Worker" : "";
    const primed = await backend.js({ ...args, file: undefined, code: mentions }, options);
    if (primed.ok) await eventually("a spare", () => descendantsOf(backend.pid).length > 0);
    const result = await backend.js(args, options);
    const needsOwnStart = args.file && result.details.warm === false &&
      this.read(args.file).includes("import.meta.main");
    // A grant of everything changes whenever another test adds to the temporary folder.
    if (!needsOwnStart && !args.allow_outside_workdir) assert.notEqual(result.details.warm, false);
    return result;
  }
}

/** Registers a test twice. It gets the kind of machine to use: one that starts cold, or warm. */
export function testOnBothPaths(
  name: string,
  fn: (Host: typeof Machine, context: Deno.TestContext) => Promise<void>,
) {
  testNeeding("Landlock")(name, (context) => fn(Machine, context));
  testNeeding("Landlock")(`${name} (warm)`, (context) => fn(WarmMachine, context));
}
