import type { Settings } from "./settings.ts";
import type { Tool } from "./tool.ts";

/** One line of `satchel doctor`. Only a `fail` changes its exit code. */
export type Check =
  | { name: string; status: "ok"; detail: string }
  | { name: string; status: "warn" | "fail"; detail: string; fix: string };

/** What a feature offers to the fronts. */
export interface Feature {
  name: string;
  tools: Tool[];
  /** The keys that it reads under `plugins.entries.satchel.settings`. */
  settingNames: string[];
  /** Any other parts of `config.yaml` that it reads, as paths of keys. */
  configPaths: string[][];
  /** Tries the feature for real. */
  check(settings: Settings): Promise<Check[]>;
}
