import { join } from "node:path";
import { parseEnv } from "node:util";
import { readTextIfPresent } from "./files.ts";
import { findHermesHome } from "./home.ts";
import type { Settings } from "./settings.ts";

/** Reads the settings for a command that runs outside Hermes. */
export async function loadSettings(profile?: string): Promise<Settings> {
  const hermesHome = findHermesHome(profile);
  const env = { ...readDotEnv(join(hermesHome, ".env")), ...Deno.env.toObject() };
  const path = join(hermesHome, "config.yaml");
  const text = readTextIfPresent(path);
  if (text === undefined) return { hermesHome, env, config: {} };

  const { configData } = await import("./config_yaml.ts");
  const expand = (_key: unknown, value: unknown) =>
    typeof value === "string"
      ? value.replace(/\$\{([^}]+)\}/g, (reference, name) => env[name] ?? reference)
      : value;
  return { hermesHome, env, config: configData(text, path, expand) };
}

function readDotEnv(path: string): Settings["env"] {
  let bytes: Uint8Array;
  try {
    bytes = Deno.readFileSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return {};
    throw error;
  }
  // Hermes accepts a .env in UTF-16, and one with stray bytes of another encoding.
  const encoding = { 0xff: "utf-16le", 0xfe: "utf-16be" }[bytes[0] ?? 0] ?? "utf-8";
  return parseEnv(new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, "\n"));
}
