/** Hermes selects a memory provider by the name of its folder, so ours needs a folder of its own. */
import { basename, dirname } from "node:path";
import { listIfPresent } from "../../core/paths.ts";
import { VERSION } from "../../core/version.ts";
import { PROVIDER_NAME } from "../../vault/mod.ts";
import { bridgeFiles } from "../bridge_files.ts";
import { type Change, jsonText, planFolder } from "../changes.ts";

/** Written first, so that even an interrupted install leaves a folder that is known to be ours. */
const MARKER = "written-by-satchel";

/** Hermes runs every file in a provider's folder, so it gets only those that the provider needs. */
const BRIDGE_MODULES = ["backend", "calls", "process", "registration", "session", "vault"];

export function providerFolder(home: string): string {
  return `${home}/plugins/${PROVIDER_NAME}`;
}

export function ownerOfFolder(home: string): "nobody" | "satchel" | "another" {
  const folder = providerFolder(home);
  const entry = listIfPresent(dirname(folder)).find(({ name }) => name === basename(folder));
  const names = listIfPresent(folder).map(({ name }) => name);
  if (names.some((name) => name.startsWith(MARKER))) return "satchel";
  return !entry || (entry.isDirectory && names.length === 0) ? "nobody" : "another";
}

export async function planProvider(home: string): Promise<Change[]> {
  if (ownerOfFolder(home) === "another") return [];
  // Loaded late, since the registration is made from every shim, this one among them.
  const [{ registration }, { stringify }, bridge] = await Promise.all([
    import("../registration.ts"),
    import("yaml"),
    bridgeFiles(),
  ]);
  const manifest = {
    name: PROVIDER_NAME,
    version: VERSION,
    description: "Shared long-term memory in a Perseus Vault, through Satchel",
    kind: "exclusive",
  };
  return planFolder(
    providerFolder(home),
    new Map([
      [MARKER, "`satchel install` writes this folder, and replaces any edit.\n"],
      ...BRIDGE_MODULES.map((name) => [`${name}.py`, bridge.get(`${name}.py`)!] as const),
      ["registration.json", jsonText(registration())],
      ["plugin.yaml", stringify(manifest)],
      ["__init__.py", bridge.get("vault_provider.py")!],
    ]),
  );
}

export function planProviderRemoval(home: string): Change[] {
  return ownerOfFolder(home) === "satchel"
    ? [{ action: "remove", path: providerFolder(home) }]
    : [];
}
