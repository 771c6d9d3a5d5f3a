/** Makes, tests, packs and previews web-UI plugins. `host/` is the library that runs them. */
import type { Feature } from "../core/feature.ts";
import type { Guest } from "./package.ts";
import type { startPreview } from "./preview.ts";
import { PLUGIN_TOOLS } from "./tools.ts";

export type { Manifest } from "./kit/plugin.ts";
export { describePermissions, idSchema, parseManifest } from "./manifest.ts";
export type { Guest };

export const webplugin: Feature = {
  name: "plugins",
  tools: PLUGIN_TOOLS,
  check: async (settings) => (await import("./checks.ts")).checkToolchain(settings),
};

export async function openPackage(path: string): Promise<Guest> {
  return (await import("./package.ts")).readPackageFile(path);
}

export const preview: typeof startPreview = async (...args) =>
  (await import("./preview.ts")).startPreview(...args);
