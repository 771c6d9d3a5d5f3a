import { stringify } from "yaml";
import { jsonText } from "../core/files.ts";
import { bridgeFiles } from "./bridge_files.ts";
import type { Change } from "./changes.ts";
import { planPlugin, planPluginRemoval } from "./plugin_folder.ts";
import { manifest, PLUGIN_NAME, registration } from "./registration.ts";
import { SHIMS } from "./shims.ts";

/** What `satchel install` would change in `home`. Nothing, when it is up to date. */
export async function planInstall(home: string): Promise<Change[]> {
  const files = await bridgeFiles();
  files.set("registration.json", jsonText(registration()));
  files.set("plugin.yaml", stringify(manifest()));
  const others = await Promise.all(SHIMS.map((shim) => shim.planInstall?.(home) ?? []));
  return [...planPlugin(home, PLUGIN_NAME, files), ...others.flat()];
}

/** What `satchel uninstall` would change in `home`. Stored state is never among it. */
export function planUninstall(home: string): Change[] {
  const others = SHIMS.flatMap((shim) => shim.planUninstall?.(home) ?? []);
  return [...others, ...planPluginRemoval(home, PLUGIN_NAME)];
}
