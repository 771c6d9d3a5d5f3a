import { stringify } from "yaml";
import { jsonText } from "../../core/files.ts";
import { VERSION } from "../../core/version.ts";
import { PROVIDER_NAME } from "../../vault/mod.ts";
import { bridgeFiles } from "../bridge_files.ts";
import { type Change, planFolder } from "../changes.ts";
import { registration } from "../registration.ts";
import { MARKER, ownerOfFolder, providerFolder } from "./provider_folder.ts";

/** Hermes runs every file in a provider's folder, so it gets only those that the provider needs. */
const BRIDGE_MODULES = ["backend", "calls", "process", "registration", "session", "vault"];

const MANIFEST = {
  name: PROVIDER_NAME,
  version: VERSION,
  description: "Shared long-term memory in a Perseus Vault, through Satchel",
  kind: "exclusive",
};

/** Writes the provider, and does not select it. A folder that is somebody else's is left alone. */
export async function planProvider(home: string): Promise<Change[]> {
  if (ownerOfFolder(home) === "another") return [];
  const bridge = await bridgeFiles();
  const files = new Map([
    [MARKER, "`satchel install` writes this folder, and replaces any edit.\n"],
    ...BRIDGE_MODULES.map((name) => [`${name}.py`, bridge.get(`${name}.py`)!] as const),
    ["registration.json", jsonText(registration())],
    ["plugin.yaml", stringify(MANIFEST)],
    ["__init__.py", bridge.get("vault_provider.py")!],
  ]);
  return planFolder(providerFolder(home), files);
}
