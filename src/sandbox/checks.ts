import { join } from "node:path";
import type { Check } from "../core/feature.ts";
import type { Settings } from "../core/settings.ts";
import { unattendedContext } from "../core/tool.ts";
import { CONFINEMENT_FIX, confinementGap, probeKernel } from "./kernel.ts";
import { runScript } from "./run_javascript.ts";

/** Runs a script, then has it try a decoy by the route that only the kernel layer can close. */
export async function checkSandbox(settings: Settings): Promise<Check[]> {
  const folder = await Deno.makeTempDir({ prefix: "satchel-doctor-" });
  const cwd = join(folder, "work");
  const run = (code: string) => runScript({ code }, unattendedContext(cwd, settings));
  try {
    await Deno.mkdir(cwd);
    await Deno.writeTextFile(join(folder, "decoy"), "reached");
    await Deno.symlink("../decoy", join(cwd, "link"));

    const sum = await run("console.log(6 * 7)");
    if (sum.details.stdout.trim() !== "42") {
      const detail = `a script did not run: ${sum.summary} ${sum.details.stderr.trim()}`;
      const fix = "If node_binary is set, check it. Else delete Satchel's cache folder.";
      return [{ name: "scripts", status: "fail", detail, fix }];
    }
    const { runtime, layers } = sum.details.confinement;
    const escape = await run('console.log(require("fs").readFileSync("link", "utf8"))');
    const gap = confinementGap(await probeKernel());
    const reached = escape.details.stdout.includes("reached");
    return [
      { name: "scripts", status: "ok", detail: `ran one on ${runtime}` },
      gap || reached
        ? {
          name: "confinement",
          status: "warn",
          detail: gap ?? `a script read a decoy in ${folder}, outside its working directory`,
          fix: gap ? CONFINEMENT_FIX : "Narrow the settings allow_read and allow_write.",
        }
        : {
          name: "confinement",
          status: "ok",
          detail: `a script could not read a decoy outside its folder (${layers.join(", ")})`,
        },
    ];
  } finally {
    await Deno.remove(folder, { recursive: true });
  }
}
