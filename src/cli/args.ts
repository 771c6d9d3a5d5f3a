import { parseArgs, type ParseArgsOptionsConfig } from "node:util";
import { messageOf, UsageError, UserError } from "../core/errors.ts";

export const PROFILE_AND_JSON = {
  profile: { type: "string", short: "p" },
  json: { type: "boolean" },
} as const;

type Parsed<Options extends ParseArgsOptionsConfig> = ReturnType<
  typeof parseArgs<{ options: Options; allowPositionals: true }>
>;

/** Parses flags wherever they stand. More than `maxPositionals` other words is a usage error. */
export function parseFlags<const Options extends ParseArgsOptionsConfig>(
  args: string[],
  options: Options,
  maxPositionals = 0,
): Parsed<Options> {
  let parsed: Parsed<Options>;
  try {
    parsed = parseArgs({ args, options, allowPositionals: true });
  } catch (cause) {
    throw new UsageError(messageOf(cause).replace(/\. To specify a positional.*/s, "."), { cause });
  }
  const extra = parsed.positionals[maxPositionals];
  if (extra !== undefined) throw new UsageError(`Unexpected argument ${JSON.stringify(extra)}.`);
  return parsed;
}

/** Parses flags up to the first other word. It and all that follows are the positionals. */
export function parseLeadingFlags<const Options extends ParseArgsOptionsConfig>(
  args: string[],
  options: Options,
): Parsed<Options> {
  const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
  const end = tokens.find((token) => token.kind === "positional")?.index ?? args.length;
  return { ...parseFlags(args.slice(0, end), options), positionals: args.slice(end) };
}

type GoFlags = Record<string, string | boolean | undefined>;

/**
 * Parses flags by Go's rules, as tinyagent does: one dash or two, up to the first other word. A flag
 * whose default is a boolean is a switch. A fault is no `UsageError`, since tinyagent exits 1.
 */
export function parseGoFlags<Flags extends GoFlags>(
  args: string[],
  defaults: Flags,
  maxPositionals = 0,
): { values: Flags; positionals: string[] } {
  const values: GoFlags = { ...defaults };
  const rest = [...args];
  while (/^-./.test(rest[0] ?? "")) {
    const [, name = "", inline] = /^--?([^=]*)(?:=(.*))?$/s.exec(rest.shift()!)!;
    if (name === "" && inline === undefined) break;
    if (!Object.hasOwn(defaults, name)) {
      const known = Object.keys(defaults).map((flag) => `--${flag}`).join(", ") || "none";
      throw new UserError(`There is no flag --${name}. The flags are: ${known}.`);
    }
    const isSwitch = typeof defaults[name] === "boolean";
    values[name] = isSwitch ? parseSwitch(name, inline) : inline ?? rest.shift();
    if (values[name] === undefined) throw new UserError(`--${name} needs a value.`);
  }
  // The word is not quoted, in case it is a key.
  if (rest.length > maxPositionals) throw new UserError("There are too many arguments.");
  return { values: values as Flags, positionals: rest };
}

function parseSwitch(name: string, text = "true"): boolean {
  if (/^(1|t|true|0|f|false)$/i.test(text)) return /^[1t]/i.test(text);
  throw new UserError(`--${name} takes true or false.`);
}
