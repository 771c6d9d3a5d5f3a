import { resolve } from "node:path";
import { invoke } from "../app.ts";
import { UsageError } from "../core/errors.ts";
import { loadSettings } from "../core/load_settings.ts";
import type { Report, ToolContext } from "../core/tool.ts";
import { sandboxSettings, withSandboxSettings } from "../sandbox/mod.ts";
import { preview } from "../webplugin/mod.ts";
import { parseFlags, PROFILE_AND_JSON } from "./args.ts";
import { shellContext } from "./context.ts";
import { printJson } from "./terminal.ts";

const TEXT = { type: "string" } as const;
const SWITCH = { type: "boolean" } as const;

/** The flags of the subcommands that take an existing plugin's folder. */
const TOOL_FLAGS = {
  validate: {},
  build: { "out-dir": TEXT, "minify": SWITCH },
  test: { runner: TEXT },
  pack: { "out-dir": TEXT },
};

export default async function plugin([action, ...argv]: string[]): Promise<number> {
  switch (action) {
    case "create":
      return await create(argv);
    case "validate":
    case "build":
    case "test":
    case "pack":
      return await useTool(action, argv);
    case "preview":
      return await servePreview(argv);
    case "install":
    case "remove":
      return await (await import("./plugin_tab.ts"))[action](argv);
    default:
      throw new UsageError(
        "Pick one of create, validate, build, test, pack, preview, install, remove.",
      );
  }
}

async function create(argv: string[]): Promise<number> {
  const options = { template: TEXT, id: TEXT, description: TEXT, permissions: TEXT, force: SWITCH };
  const { values, positionals: [name, outputDir] } = parseFlags(argv, {
    ...PROFILE_AND_JSON,
    ...options,
  }, 2);
  if (name === undefined) throw new UsageError("Give the plugin a name.");
  const { profile, json, permissions, ...rest } = values;
  const args = {
    ...rest,
    name,
    outputDir,
    permissions: permissions?.split(",").map((p) => p.trim()),
  };
  return print(await invoke("create_plugin", args, await contextFor([outputDir], profile)), json);
}

async function useTool(action: keyof typeof TOOL_FLAGS, argv: string[]): Promise<number> {
  const { values, positionals: [dir] } = parseFlags(argv, {
    ...PROFILE_AND_JSON,
    ...TOOL_FLAGS[action],
  }, 1);
  const { profile, json, "out-dir": out, ...rest } = values as typeof values & {
    "out-dir"?: string;
  };
  const args = { ...rest, dir, ...out && { outDir: resolve(out) } };
  return print(await invoke(`${action}_plugin`, args, await contextFor([dir, out], profile)), json);
}

async function servePreview(argv: string[]): Promise<number> {
  const { values, positionals: [target = "."] } = parseFlags(argv, {
    ...PROFILE_AND_JSON,
    port: TEXT,
  }, 1);
  const port = values.port === undefined ? undefined : Number(values.port);
  if (port !== undefined && !(Number.isInteger(port) && port >= 0 && port <= 65_535)) {
    throw new UsageError(`--port takes a number from 0 to 65535, not "${values.port}".`);
  }
  const server = await preview(target, await contextFor([target], values.profile), port);
  const url = `http://127.0.0.1:${server.addr.port}/`;
  console.log(values.json ? JSON.stringify({ url }) : `Previewing at ${url} (Ctrl-C to stop)`);
  await server.finished;
  return 0;
}

/** Naming a folder on the command line grants it. */
async function contextFor(named: (string | undefined)[], profile?: string): Promise<ToolContext> {
  const settings = await loadSettings(profile);
  const paths = named.filter((path) => path !== undefined).map((path) => resolve(path));
  const allow_write = [...sandboxSettings(settings).allow_write, ...paths];
  return shellContext(withSandboxSettings(settings, { allow_write }), () => Promise.resolve(false));
}

function print(result: Record<string, unknown>, asJson = false): number {
  const { ok, summary, details } = result as Report<{ output_tail?: string }>;
  if (asJson) printJson(result);
  else {
    if (details.output_tail) console.log(details.output_tail.trimEnd());
    (ok ? console.log : console.error)(summary);
  }
  return ok ? 0 : 1;
}
