/** Hermes selects a memory provider by the name of its folder, so ours needs a folder of its own. */
import { dirname, join } from "node:path";
import { listIfPresent } from "../../core/paths.ts";
import { PROVIDER_NAME } from "../../vault/mod.ts";
import type { Change } from "../changes.ts";

/** Written first, so that even an interrupted install leaves a folder that is known to be ours. */
export const MARKER = "written-by-satchel";

export function providerFolder(home: string): string {
  return join(home, "plugins", PROVIDER_NAME);
}

export function ownerOfFolder(home: string): "nobody" | "satchel" | "another" {
  const folder = providerFolder(home);
  const entry = listIfPresent(dirname(folder)).find(({ name }) => name === PROVIDER_NAME);
  const names = listIfPresent(folder).map(({ name }) => name);
  if (names.some((name) => name.startsWith(MARKER))) return "satchel";
  return !entry || (entry.isDirectory && names.length === 0) ? "nobody" : "another";
}

export function planProviderRemoval(home: string): Change[] {
  return ownerOfFolder(home) === "satchel"
    ? [{ action: "remove", path: providerFolder(home) }]
    : [];
}
