import { invoke, schemaOf, TOOLS } from "../app.ts";
import { messageOf, UsageError } from "../core/errors.ts";
import { loadSettings } from "../core/load_settings.ts";
import { type ApprovalRequest, report, type ToolResult } from "../core/tool.ts";
import { parseFlags, PROFILE_AND_JSON } from "./args.ts";
import { readStdin, shellContext } from "./context.ts";
import { columns, printJson } from "./terminal.ts";

const FLAGS = {
  ...PROFILE_AND_JSON,
  yes: { type: "boolean", short: "y" },
  list: { type: "boolean" },
} as const;

export default async function tool(argv: string[]): Promise<number> {
  const { values: flags, positionals: [name, json = "{}"] } = parseFlags(argv, FLAGS, 2);
  if (flags.list) return list(flags.json);
  if (name === undefined) throw new UsageError("Name a tool. `satchel tool --list` shows them.");

  const approve = ({ reason }: ApprovalRequest) => {
    if (!flags.yes) console.error(`satchel: ${reason} Pass --yes to approve.`);
    return Promise.resolve(flags.yes === true);
  };
  let result: ToolResult;
  try {
    const args = parseArguments(json === "-" ? await readStdin() : json);
    result = await invoke(name, args, shellContext(await loadSettings(flags.profile), approve));
  } catch (error) {
    result = report(false, messageOf(error), {});
  }
  printJson(result);
  return result.error ? 1 : 0;
}

function parseArguments(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch (error) {
    // The parser's message may quote the input, which may hold a secret.
    const where = /at position \d+/.exec(messageOf(error))?.[0] ?? "";
    throw new UsageError(
      `The arguments are not valid JSON ${where}`.trim() +
        `. Pass an object, like {"file": "a.js"}.`,
    );
  }
}

function list(asJson = false): number {
  if (asJson) {
    printJson(TOOLS.map(schemaOf));
  } else {
    console.log(columns(TOOLS.map((tool) => [tool.name, tool.description.split(/(?<=\.) /)[0]!])));
  }
  return 0;
}
