/** Mounts a web-UI plugin as a tab: a Hermes plugin whose only script is our own loader. */
import { join } from "node:path";
import { stringify } from "yaml";
import { jsonText, readTextIfPresent } from "../core/files.ts";
import { programs } from "../core/programs.ts";
import { valueAt } from "../core/settings.ts";
import { parseJson } from "../core/validate.ts";
import { type Guest, type Manifest, parseManifest } from "../webplugin/mod.ts";
import type { Change } from "./changes.ts";
import { planPlugin, planPluginRemoval, pluginFolder } from "./plugin_folder.ts";

/** As JSON, since the dashboard would serve a script or a page on its own origin, unsandboxed. */
const GUEST = "dashboard/guest.json";

/** The prefix keeps a package from taking the name, or the route, of anything of Hermes's. */
export function tabName(id: string): string {
  return `hpkg-${id}`;
}

export async function planTab(home: string, guest: Guest): Promise<Change[]> {
  const { id, name: label, version, description } = guest.manifest;
  const name = tabName(id);
  const tab = { path: `/${name}`, position: "end" };
  const files = {
    "__init__.py": 'def register(ctx):\n    """The tab needs nothing inside the agent."""\n',
    "plugin.yaml": stringify({ name, version, description, kind: "standalone" }, {
      defaultStringType: "QUOTE_DOUBLE",
    }),
    [GUEST]: JSON.stringify(guest),
    "dashboard/loader.js": await Deno.readTextFile((await programs()).asset("dashboard.js")),
    "dashboard/manifest.json": jsonText({
      name,
      label,
      description,
      version,
      tab,
      entry: "loader.js",
    }),
  };
  return planPlugin(home, name, new Map(Object.entries(files)));
}

export function planTabRemoval(home: string, id: string): Change[] {
  return planPluginRemoval(home, tabName(id));
}

export function installedManifest(home: string, id: string): Manifest | undefined {
  const text = readTextIfPresent(join(pluginFolder(home, tabName(id)), GUEST));
  return parseManifest(valueAt(parseJson(text ?? ""), "manifest")).manifest;
}
