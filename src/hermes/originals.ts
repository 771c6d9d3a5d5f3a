/** Notices the four plugins that Satchel sets out to replace. */
import { join } from "node:path";
import { statIfPresent } from "../core/paths.ts";
import { type Settings, valueAt } from "../core/settings.ts";
import { isEnabled } from "./enable.ts";

export interface Original {
  name: string;
  /** Whether it must be switched off for Satchel's replacement to work. */
  conflicts: boolean;
  advice: string;
}

const NOT_REPLACED = "This version of Satchel does not replace it, so keep it as it is.";

/** For each plugin, how to switch; undefined where Satchel has no replacement. */
const SWITCHES: Record<string, string | undefined> = {
  "hermes-js-plugin-builder":
    "Its tools have the same names as Satchel's, and run scripts unconfined. " +
    "Run `hermes plugins disable hermes-js-plugin-builder`; its node_binary setting carries over.",
  "agentlair": undefined,
  "tinyagent": undefined,
  "perseus-vault": undefined,
};

export function findOriginals({ hermesHome, config }: Settings): Original[] {
  return Object.entries(SWITCHES).flatMap(([name, advice]) => {
    const isActive = isEnabled(config, name) || valueAt(config, "memory", "provider") === name;
    if (isActive) return { name, conflicts: advice !== undefined, advice: advice ?? NOT_REPLACED };
    if (!statIfPresent(join(hermesHome, "plugins", name))) return [];
    return { name, conflicts: false, advice: "It is switched off, so there is nothing to do." };
  });
}
