import { parseArgs, type ParseArgsOptionsConfig } from "node:util";
import { messageOf, UsageError } from "../core/errors.ts";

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
