import { UserError } from "../core/errors.ts";
import { printJsonLine } from "../core/json_lines.ts";
import { parseJson } from "../core/validate.ts";
import { callMethod } from "../tiny/mod.ts";
import { parseGoFlags } from "./args.ts";
import { openRelay, RELAY_FLAGS } from "./relay_flags.ts";

export default async function call(argv: string[]): Promise<number> {
  const { values: flags, positionals: [method, json = "{}"] } = parseGoFlags(argv, RELAY_FLAGS, 2);
  if (method === undefined) throw new UserError("Name a method after the flags, such as identity.");
  const params = parseJson(json);
  if (params === undefined) throw new UserError("The parameters are not valid JSON.");
  using relay = openRelay(flags);
  printJsonLine(await callMethod(relay, method, params));
  return 0;
}
