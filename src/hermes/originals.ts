/** Notices the four plugins that Satchel sets out to replace. */
import { join } from "node:path";
import { statIfPresent } from "../core/paths.ts";
import { type Settings, valueAt } from "../core/settings.ts";
import { isEnabled } from "./enable.ts";
import { SHIMS } from "./shims.ts";

export interface Original {
  name: string;
  /** Whether it is on, and so stands in the way of its replacement. */
  conflicts: boolean;
  advice: string;
}

const JS_BUILDER = {
  name: "hermes-js-plugin-builder",
  advice: "Its tools have the same names as Satchel's, and run scripts unconfined. " +
    "Run `hermes plugins disable hermes-js-plugin-builder`; its node_binary setting carries over.",
};

const NOT_REPLACED = ["agentlair", "tinyagent", "perseus-vault"]
  .filter((name) =>
    !SHIMS.some((shim) => shim.original?.name === name) &&
    !SHIMS.some((shim) => shim.name === "vault" && name === "perseus-vault")
  );

export function findOriginals({ hermesHome, config }: Settings): Original[] {
  const isPresent = (name: string) => statIfPresent(join(hermesHome, "plugins", name));
  const replaced = [JS_BUILDER, ...SHIMS.flatMap((shim) => shim.original ?? [])].flatMap(
    ({ name, advice }) => {
      if (isEnabled(config, name)) return { name, conflicts: true, advice };
      if (!isPresent(name)) return [];
      return { name, conflicts: false, advice: "It is switched off, so there is nothing to do." };
    },
  );
  const advice = "This version of Satchel does not replace it, so keep it as it is.";
  const kept = NOT_REPLACED.filter((name) =>
    isPresent(name) || isEnabled(config, name) || valueAt(config, "memory", "provider") === name
  );
  return [...replaced, ...kept.map((name) => ({ name, conflicts: false, advice }))];
}
