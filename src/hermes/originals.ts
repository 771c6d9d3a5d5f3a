/** Notices the four plugins that Satchel sets out to replace. */
import { join } from "node:path";
import { statIfPresent } from "../core/paths.ts";
import type { Settings } from "../core/settings.ts";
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

export function findOriginals({ hermesHome, config }: Settings): Original[] {
  const originals = [JS_BUILDER, ...SHIMS.flatMap((shim) => shim.original ?? [])];
  return originals.flatMap(({ name, advice }) => {
    if (isEnabled(config, name)) return { name, conflicts: true, advice };
    if (!statIfPresent(join(hermesHome, "plugins", name))) return [];
    return { name, conflicts: false, advice: "It is switched off, so there is nothing to do." };
  });
}
