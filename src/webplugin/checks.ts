import type { Check } from "../core/feature.ts";
import type { Settings } from "../core/settings.ts";
import { unattendedContext } from "../core/tool.ts";
import { buildPlugin } from "./toolchain/build.ts";
import { createPlugin } from "./toolchain/create.ts";
import { openProject } from "./toolchain/project.ts";

/** Creates and builds a plugin in a temporary folder. */
export async function checkToolchain(settings: Settings): Promise<Check[]> {
  const cwd = await Deno.makeTempDir({ prefix: "satchel-doctor-" });
  const context = unattendedContext(cwd, settings);
  try {
    await createPlugin({ name: "probe" }, context);
    const { ok, summary } = await buildPlugin(openProject("probe", context), {});
    const fix = "Delete Satchel's cache folder, so that esbuild is unpacked again.";
    return [
      ok
        ? { name: "plugins", status: "ok", detail: "created and built one" }
        : { name: "plugins", status: "fail", detail: summary, fix },
    ];
  } finally {
    await Deno.remove(cwd, { recursive: true });
  }
}
