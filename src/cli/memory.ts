import { invoke } from "../app.ts";
import { UsageError } from "../core/errors.ts";
import { loadSettings } from "../core/load_settings.ts";
import type { ToolResult } from "../core/tool.ts";
import { loadVault, oneLine } from "../vault/mod.ts";
import { parseFlags, parseLeadingFlags, PROFILE_AND_JSON } from "./args.ts";
import { readStdin, shellContext } from "./context.ts";
import { status } from "./memory_status.ts";
import { paint, printJson } from "./terminal.ts";

const TEXT = { type: "string" } as const;

const ACTIONS = new Map([
  ["recall", recall],
  ["remember", remember],
  ["forget", forget],
  ["status", status],
]);

export default async function memory(argv: string[]): Promise<number> {
  const { positionals } = parseLeadingFlags(argv, PROFILE_AND_JSON);
  const [name = "", ...rest] = positionals;
  const action = ACTIONS.get(name);
  if (!action) throw new UsageError(`Say what to do: ${[...ACTIONS.keys()].join(", ")}.`);
  return await action([...argv.slice(0, -positionals.length), ...rest]);
}

async function recall(argv: string[]): Promise<number> {
  const options = { ...PROFILE_AND_JSON, category: TEXT, limit: TEXT };
  const { values: flags, positionals } = parseFlags(argv, options, Infinity);
  if (positionals.length === 0) throw new UsageError("Give some words to search for.");
  if (!/^\d+$/.test(flags.limit ?? "0")) throw new UsageError("--limit takes a whole number.");
  const { category, limit } = flags;
  const args = { query: positionals.join(" "), category, limit: Number(limit ?? 0) };
  const code = await runTool("perseus_recall", args, flags, ({ items }) => {
    const lines = (items as { category: string; key: string; text: string }[]).map((item) =>
      `${paint("bold", oneLine(`${item.category} ${item.key}`))}\n  ${oneLine(item.text)}`
    );
    return lines.join("\n") || "Nothing matches.";
  });
  await (await loadVault()).ledgerSettled();
  return code;
}

async function remember(argv: string[]): Promise<number> {
  const tag = { ...TEXT, multiple: true } as const;
  const options = { ...PROFILE_AND_JSON, category: TEXT, key: TEXT, supersedes: TEXT, tag };
  const { values: flags, positionals } = parseFlags(argv, options, Infinity);
  const text = positionals.join(" ");
  if (text === "") throw new UsageError("Give the text to remember, or - for standard input.");
  const { category, key, supersedes, tag: tags } = flags;
  const args = {
    content: text === "-" ? await readStdin(1) : text,
    category,
    key,
    supersedes,
    tags,
  };
  return await runTool("perseus_remember", args, flags, describeWrite);
}

async function forget(argv: string[]): Promise<number> {
  const { values: flags, positionals: [category, key] } = parseFlags(argv, PROFILE_AND_JSON, 2);
  if (key === undefined) {
    throw new UsageError("Give the category and the key, as recall shows them.");
  }
  return await runTool("perseus_forget", { category, key }, flags, describeWrite);
}

function describeWrite({ category, key, result, redacted }: ToolResult): string {
  const note = redacted ? " What looked like a secret was left out." : "";
  return oneLine(`${category} ${key}: ${result}${note}`);
}

async function runTool(
  name: string,
  args: object,
  flags: { profile?: string; json?: boolean },
  describe: (result: ToolResult) => string,
): Promise<number> {
  const context = shellContext(await loadSettings(flags.profile), () => Promise.resolve(false));
  const result = await invoke(name, args, context);
  if (flags.json) printJson(result);
  else if (result.error) console.error(`satchel: ${result.error}`);
  else console.log(describe(result));
  return result.error ? 1 : 0;
}
