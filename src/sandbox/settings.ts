import { join } from "node:path";
import * as z from "zod";
import { resolveUserPath, userHome } from "../core/paths.ts";
import { pluginSettings, type Settings, valueAt } from "../core/settings.ts";
import { parseJson, validate } from "../core/validate.ts";
import { hostSchema } from "./hosts.ts";

export const ORIGINAL_PLUGIN = "hermes-js-plugin-builder";
const DAY_IN_SECONDS = 86_400;

const path = z.string()
  .regex(/^(\/|~$|~\/)[^\0]*$/, "expected a path that starts with / or ~/")
  .refine((text) => !text.includes("${"), "it names a variable that is not set")
  .transform((text) => resolveUserPath("/", text));

/** A `${VAR}` reference expands to a string, so numbers and switches may arrive as one. */
const amount = (least: number, most: number) =>
  z.coerce.number("expected a number; if this is a ${VAR}, set that variable").min(least).max(most);
const toggle = z.union([z.boolean(), z.stringbool()], "expected true or false");

/** `hermes config set` stores a list as a string of JSON. */
const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess(
    (value) => typeof value === "string" ? [parseJson(value) ?? value].flat() : value,
    z.array(item).max(1000),
  );

const schema = z.object({
  allow_read: listOf(path).default([]),
  allow_write: listOf(path).default([]),
  allow_net: listOf(hostSchema).default([]),
  timeout: amount(0.001, DAY_IN_SECONDS).default(30),
  max_timeout: amount(0.001, DAY_IN_SECONDS).default(600),
  memory_mb: amount(64, 1_048_576).default(512),
  output_kb: amount(1, 4096).default(64),
  file_mb: amount(1, 1_048_576).default(1024),
  workspace: path.default(() => join(userHome(), "satchel-workspace")),
  require_confinement: toggle.default(false),
  node_binary: z.string().trim().optional(),
});

export type SandboxSettings = z.output<typeof schema> & { hermesHome: string };

export const SETTING_NAMES: string[] = Object.keys(schema.shape);

export function sandboxSettings(settings: Settings): SandboxSettings {
  const file = join(settings.hermesHome, "config.yaml");
  const lead = `Mend plugins.entries.satchel.settings in ${file}`;
  const own = validate(schema, pluginSettings(settings), lead);
  const inherited = valueAt(pluginSettings(settings, ORIGINAL_PLUGIN), "node_binary");
  return {
    ...own,
    node_binary: own.node_binary ?? (typeof inherited === "string" ? inherited : undefined),
    hermesHome: settings.hermesHome,
  };
}

/** The same settings, with some of the sandbox's replaced. */
export function withSandboxSettings(
  settings: Settings,
  changes: Partial<SandboxSettings>,
): Settings {
  const own = { ...sandboxSettings(settings), ...changes };
  return { ...settings, config: { plugins: { entries: { satchel: { settings: own } } } } };
}
