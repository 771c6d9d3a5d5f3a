/** Asks the real `hermes` command what it loaded, and has it run a script. */
import { join } from "node:path";
import * as z from "zod";
import { messageOf } from "../core/errors.ts";
import { type Check, failedCheck } from "../core/feature.ts";
import { hermesRootOf, isProfile } from "../core/home.ts";
import { findProgram, statIfPresent, userHome } from "../core/paths.ts";
import { type Settings, valueAt } from "../core/settings.ts";
import { parseJson } from "../core/validate.ts";
import { isEnabled } from "./enable.ts";
import { planInstall } from "./install.ts";
import { findOriginals } from "./originals.ts";
import { pluginFolder } from "./plugin_folder.ts";
import { PLUGIN_NAME } from "./registration.ts";
import type { LoadedHermes } from "./shim.ts";
import { SHIMS } from "./shims.ts";

const PROBE_TIMEOUT_MS = 90_000;
const INSTALL = "Run `satchel install`.";

const probeReport = z.object({
  plugins: z.array(
    z.object({ name: z.string(), tools: z.number(), hooks: z.number(), middleware: z.number() }),
  ),
  result: z.string(),
});

export async function checkHermes(settings: Settings, command?: string): Promise<Check[]> {
  const home = settings.hermesHome;
  if (
    !statIfPresent(join(home, "config.yaml")) && !statIfPresent(pluginFolder(home, PLUGIN_NAME))
  ) {
    const fix = "To use Satchel in Hermes, run `satchel install`.";
    return [{ name: "hermes", status: "warn", detail: `${home} is not set up`, fix }];
  }
  const conflicts = findOriginals(settings).filter((original) => original.conflicts)
    .map(({ name, advice }): Check => (
      { name: "originals", status: "fail", detail: `${name} is still enabled`, fix: advice }
    ));
  const bridge = await checkBridge(settings);
  const loader = bridge.status === "fail" ? { checks: [] } : await checkLoader(home, command);
  const shims = await Promise.all(
    SHIMS.map((shim) =>
      shim.check?.(settings, loader.hermes).catch((error) => [failedCheck(shim.name, error)]) ?? []
    ),
  );
  return [bridge, ...conflicts, ...loader.checks, ...shims.flat()];
}

async function checkBridge({ hermesHome, config }: Settings): Promise<Check> {
  const name = "bridge";
  const folder = pluginFolder(hermesHome, PLUGIN_NAME);
  if (!statIfPresent(folder)) {
    return { name, status: "fail", detail: `not installed in ${hermesHome}`, fix: INSTALL };
  }
  if (!isEnabled(config, PLUGIN_NAME)) {
    return { name, status: "fail", detail: "not enabled in config.yaml", fix: INSTALL };
  }
  if ((await planInstall(hermesHome)).length === 0) return { name, status: "ok", detail: folder };
  const detail = "it was edited, or written by another copy of Satchel";
  return { name, status: "warn", detail, fix: INSTALL };
}

async function checkLoader(
  home: string,
  command = findHermes(home),
): Promise<{ checks: Check[]; hermes?: LoadedHermes }> {
  const failed = (name: string, detail: string, fix: string): Check => (
    { name, status: "fail", detail, fix }
  );
  const nameIt = "Put hermes on PATH, or pass --hermes PATH.";
  if (!command) return { checks: [failed("hermes", "the hermes command was not found", nameIt)] };

  let stdout: string, stderr: string;
  try {
    ({ stdout, stderr } = await probe(command, home));
  } catch (error) {
    return { checks: [failed("hermes", messageOf(error), nameIt)] };
  }
  const report = probeReport.safeParse(parseJson(stdout.trim().split("\n").at(-1)!)).data;
  const registered = report?.plugins.find((plugin) => plugin.name === PLUGIN_NAME);
  if (!report || !registered) {
    const safeMode = /^(1|true|yes|on)$/i.test(Deno.env.get("HERMES_SAFE_MODE") ?? "");
    const cause = /Failed to load plugin 'satchel': (.*)/.exec(stderr)?.[1] ??
      stderr.trim().split("\n").at(-1)!.replace(/ \(choose from.*/, "");
    const fix = safeMode ? "Unset HERMES_SAFE_MODE." : `${INSTALL} Hermes must be 0.19 or later.`;
    return { checks: [failed("hermes", `its loader did not load Satchel: ${cause}`, fix)] };
  }

  const result = parseJson(report.result);
  const isOurs = valueAt(result, "details", "confinement") !== undefined;
  const error = valueAt(result, "error");
  const checks: Check[] = [
    {
      name: "hermes",
      status: "ok",
      detail: `its loader loaded Satchel, with ${registered.tools} tools`,
    },
    isOurs && valueAt(result, "details", "stdout") === "42\n"
      ? { name: "round trip", status: "ok", detail: "Hermes ran a script through the bridge" }
      : failed(
        "round trip",
        `Hermes could not run a script in Satchel: ${error ?? "another plugin answered"}`,
        error ? INSTALL : "Disable the other plugin that provides run_javascript.",
      ),
  ];
  return { checks, hermes: { command, registered } };
}

function findHermes(home: string): string | undefined {
  const checkout = join(hermesRootOf(home), "hermes-agent/venv/bin");
  return findProgram("hermes", [join(userHome(), ".local/bin"), checkout]);
}

async function probe(command: string, home: string): Promise<{ stdout: string; stderr: string }> {
  const cwd = await Deno.makeTempDir({ prefix: "satchel-doctor-" });
  try {
    const { stdout, stderr } = await new Deno.Command(command, {
      args: [
        // Hermes would otherwise leave a root home for the active profile.
        ...!isProfile(home) && statIfPresent(join(home, "active_profile")) ? ["-p", "default"] : [],
        ...[PLUGIN_NAME, "run_javascript", JSON.stringify({ code: "console.log(6 * 7)" })],
      ],
      cwd,
      env: { HERMES_HOME: home, HERMES_PLUGINS_DEBUG: "1", TERMINAL_CWD: cwd },
      stdin: "null",
      signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
    }).output();
    return { stdout: Buffer.from(stdout).toString(), stderr: Buffer.from(stderr).toString() };
  } finally {
    await Deno.remove(cwd, { recursive: true });
  }
}
