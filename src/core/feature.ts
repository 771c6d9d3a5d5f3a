import { messageOf } from "./errors.ts";
import type { Settings } from "./settings.ts";
import type { Tool } from "./tool.ts";

/** One line of `satchel doctor`. Only a `fail` changes its exit code. */
export type Check =
  | { name: string; status: "ok"; detail: string }
  | { name: string; status: "warn" | "fail"; detail: string; fix: string };

/** The check of something that threw. A `UserError`'s message holds the fix. */
export function failedCheck(name: string, error: unknown): Check {
  return { name, status: "fail", detail: "cannot work", fix: messageOf(error) };
}

/** What a feature offers to the fronts. */
export interface Feature {
  /** Also the name of its toolset. */
  name: string;
  tools: Tool[];
  /** The keys that it reads under `plugins.entries.satchel.settings`. */
  settingNames?: string[];
  /** Any other parts of `config.yaml` that it reads, as paths of keys. */
  configPaths?: string[][];
  /** The variables that it reads in the backend. Hermes passes no others. */
  variables?: string[];
  /** Hermes hides its tools unless all of these are set. */
  requiredVariables?: string[];
  /** Its toolset in Hermes, where an original's must be kept; null if a shim offers the tools. */
  toolset?: string | null;
  /** Tries the feature for real. One that is not configured has nothing to report. */
  check(settings: Settings): Promise<Check[]>;
}
