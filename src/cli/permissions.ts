import { loadSettings } from "../core/load_settings.ts";
import { guarantees, probeKernel, sandboxSettings } from "../sandbox/mod.ts";
import { parseFlags, PROFILE_AND_JSON } from "./args.ts";
import { COMMANDS } from "./commands.ts";
import { columns, paint, printJson } from "./terminal.ts";

export default async function permissions(argv: string[]): Promise<number> {
  const { values: flags } = parseFlags(argv, PROFILE_AND_JSON);
  const rows = guarantees(await probeKernel(), sandboxSettings(await loadSettings(flags.profile)));
  if (flags.json) {
    printJson({ guarantees: rows, commands: COMMANDS.map(({ name, needs }) => ({ name, needs })) });
    return 0;
  }
  console.log(paint("bold", "What a script may do:"));
  for (const { name, promise, deno, kernel, active } of rows) {
    const state = active ? paint("green", "active") : paint("red", "NOT ACTIVE");
    console.log(`\n${paint("bold", name)} (${state}): ${promise}`);
    console.log(paint("dim", columns([["Deno", deno], ["kernel", kernel]])));
  }
  console.log(`\n${paint("bold", "What each command may do:")}`);
  console.log(columns(COMMANDS.map(({ name, needs }) => [
    name,
    needs === "all" ? "everything, since it supervises scripts" : needs.join(", ") || "nothing",
  ])));
  return 0;
}
