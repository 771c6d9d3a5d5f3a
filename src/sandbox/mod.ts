/** Runs JavaScript in a process that is confined to a grant. */
import type { Feature } from "../core/feature.ts";
import { checkSandbox } from "./checks.ts";
import { runJavascript } from "./run_javascript.ts";
import { jsRuntimeInfo } from "./runtime_info.ts";
import { ORIGINAL_PLUGIN, SETTING_NAMES } from "./settings.ts";

export { describeConfinement } from "./confinement.ts";
export { type Grant, makeGrant, resolveGranted } from "./grant.ts";
export { guarantees } from "./guarantees.ts";
export { confinementGap, probeKernel } from "./kernel.ts";
export { type RunDetails, runScript } from "./run_javascript.ts";
export { runProgram } from "./run_program.ts";
export { findNode, nodeProgram } from "./runtimes.ts";
export { sandboxSettings, withSandboxSettings } from "./settings.ts";

export const sandbox: Feature = {
  name: "js",
  tools: [runJavascript, jsRuntimeInfo],
  settingNames: SETTING_NAMES,
  configPaths: [["plugins", "entries", ORIGINAL_PLUGIN]],
  check: checkSandbox,
};
