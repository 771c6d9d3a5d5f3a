import type { ToolContext } from "../core/tool.ts";
import {
  ConfinedProcess,
  type Outcome,
  type ProcessOptions,
  type Program,
} from "./confined_process.ts";
import { assertConfinedEnough } from "./confinement.ts";
import { sandboxSettings } from "./settings.ts";

export interface ProgramOptions extends Pick<ProcessOptions, "grant" | "cwd"> {
  timeoutSeconds: number;
  /** Replaces these of the configured limits. */
  limits?: Partial<ProcessOptions["limits"]>;
}

/** Runs a program that is not a script, such as a bundler, under the kernel layer. */
export async function runProgram(
  program: Program,
  { timeoutSeconds, limits, ...options }: ProgramOptions,
  { settings, signal }: ToolContext,
): Promise<Outcome> {
  const configured = sandboxSettings(settings);
  await assertConfinedEnough(configured);
  const confined = await ConfinedProcess.start(program, {
    ...options,
    limits: { ...configured, ...limits },
  });
  return await confined.run({ timeoutSeconds, signal });
}
