import { isRecord } from "./validate.ts";

/** What features resolve their settings from. Hermes supplies it, or `loadSettings` does. */
export interface Settings {
  hermesHome: string;
  /** The environment, with the gaps filled from the home's `.env`. */
  env: Record<string, string | undefined>;
  /** `config.yaml`, with `${VAR}` references expanded. */
  config: unknown;
}

/** The value at a path of keys, or undefined where the path breaks off. */
export function valueAt(data: unknown, ...keys: string[]): unknown {
  return keys.reduce((value, key) => isRecord(value) ? value[key] : undefined, data);
}

/** The `settings` map of a plugin's entry in `config.yaml`. */
export function pluginSettings(settings: Settings, plugin = "satchel"): unknown {
  return valueAt(settings.config, "plugins", "entries", plugin, "settings") ?? {};
}
