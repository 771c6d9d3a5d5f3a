import { constants } from "node:os";
import { invoke } from "../app.ts";
import { UsageError, UserError } from "../core/errors.ts";
import { loadSettings } from "../core/load_settings.ts";
import { resolveUserPath, statIfPresent } from "../core/paths.ts";
import type { Settings } from "../core/settings.ts";
import type { Report } from "../core/tool.ts";
import { type RunDetails, sandboxSettings, withSandboxSettings } from "../sandbox/mod.ts";
import { parseLeadingFlags, PROFILE_AND_JSON } from "./args.ts";
import { shellContext } from "./context.ts";
import { printJson } from "./terminal.ts";

/** As `timeout(1)` has it. */
const TIMED_OUT = 124;

const FLAGS = {
  ...PROFILE_AND_JSON,
  "eval": { type: "string", short: "e" },
  "timeout": { type: "string" },
  "memory": { type: "string" },
  "cwd": { type: "string" },
  "env": { type: "string", multiple: true, default: [] as string[] },
  "allow-read": { type: "string", multiple: true, default: [] as string[] },
  "allow-write": { type: "string", multiple: true, default: [] as string[] },
  "allow-net": { type: "string", multiple: true, default: [] as string[] },
  "allow-outside-workdir": { type: "boolean" },
} as const;

type Flags = ReturnType<typeof parseLeadingFlags<typeof FLAGS>>["values"];

export default async function run(argv: string[]): Promise<number> {
  const { values: flags, positionals: args } = parseLeadingFlags(argv, FLAGS);
  const file = flags.eval === undefined ? args.shift() : undefined;
  if (!file && flags.eval === undefined) throw new UsageError("Name a script, or pass -e CODE.");

  const input = {
    file,
    code: flags.eval,
    args,
    cwd: flags.cwd,
    env: Object.fromEntries(flags.env.map(parseVariable)),
    allow_net: flags["allow-net"].flatMap((hosts) => hosts.split(",")),
    allow_outside_workdir: flags["allow-outside-workdir"],
  };
  const settings = withFlags(await loadSettings(flags.profile), flags, file);
  // The flags are the operator speaking, so whatever they ask for is approved.
  const context = shellContext(settings, () => Promise.resolve(true));
  const attach = flags.json ? "stdin" : "all";
  const result = await invoke("run_javascript", input, { ...context, attach });
  const { summary, details } = result as Report<Partial<RunDetails>>;

  if (flags.json) printJson(result);
  else if (details.confinement === undefined) throw new UserError(summary);
  else {
    for (const note of [...details.refusals ?? [], ...details.confinement.notes]) {
      console.error(`satchel: ${inTermsOfFlags(note)}`);
    }
  }
  if (context.signal.aborted) return 128 + constants.signals[context.signal.reason as "SIGINT"];
  return details.timed_out ? TIMED_OUT : details.exit_code ?? 1;
}

function parseVariable(entry: string): [string, string] {
  const [name, ...value] = entry.split("=") as [string, ...string[]];
  const text = value.length > 0 ? value.join("=") : name && Deno.env.get(name);
  if (text === undefined) throw new UsageError(`${name} is not set. Pass --env ${name}=VALUE.`);
  return [name, text];
}

/** Lays the flags over the configured settings. Naming a script grants reading it. */
function withFlags(settings: Settings, flags: Flags, file: string | undefined): Settings {
  const own = sandboxSettings(settings);
  const absolute = (path: string) => resolveUserPath(".", path);
  const script = file && resolveUserPath(absolute(flags.cwd ?? "."), file);
  const timeout = numberFlag("--timeout", flags.timeout, [0.001, 86_400]);
  return withSandboxSettings(settings, {
    allow_read: [
      ...own.allow_read,
      ...flags["allow-read"].map(absolute),
      ...script && statIfPresent(script)?.isFile ? [script] : [],
    ],
    allow_write: [...own.allow_write, ...flags["allow-write"].map(absolute)],
    timeout: timeout ?? own.timeout,
    max_timeout: Math.max(timeout ?? 0, own.max_timeout),
    memory_mb: numberFlag("--memory", flags.memory, [64, 1_048_576]) ?? own.memory_mb,
  });
}

function numberFlag(name: string, text: string | undefined, [least, most]: [number, number]) {
  if (text === undefined) return undefined;
  if (Number(text) >= least && Number(text) <= most) return Number(text);
  throw new UsageError(`${name} takes a number from ${least} to ${most}, not "${text}".`);
}

function inTermsOfFlags(note: string): string {
  return note
    .replace(/allow_net: \["(.+?)"\]/, "--allow-net $1")
    .replace("or the setting ", "or ")
    .replace("setting memory_mb", "--memory")
    .replace(/\ballow_(outside_workdir|read|write)\b/g, (name) => `--${name.replaceAll("_", "-")}`);
}
