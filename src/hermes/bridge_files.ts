import { join } from "node:path";
import { listIfPresent } from "../core/paths.ts";
import { programs } from "../core/programs.ts";

/** The text of each file in `bridge/`, by name. */
export async function bridgeFiles(): Promise<Map<string, string>> {
  const folder = (await programs()).asset("bridge");
  const names = listIfPresent(folder).map((entry) => entry.name).sort();
  return new Map(names.map((name) => [name, Deno.readTextFileSync(join(folder, name))]));
}
