import { UserError } from "../core/errors.ts";
import { diagnose, EXIT_CODES, splitList } from "../tiny/mod.ts";
import { parseGoFlags } from "./args.ts";
import { openRelay, RELAY_FLAGS } from "./relay_flags.ts";
import { printJson } from "./terminal.ts";

export default async function diagnoseCommand(argv: string[]): Promise<number> {
  const { values: flags } = parseGoFlags(argv, { ...RELAY_FLAGS, rooms: "", kinds: "" });
  const needs = { rooms: splitList(flags.rooms), kinds: splitList(flags.kinds).map(parseKind) };
  const report = await diagnose(openRelay(flags), needs);
  printJson(report);
  if (report.verdict !== "ok") console.error(`${report.verdict}: ${report.advice}`);
  return EXIT_CODES[report.verdict];
}

function parseKind(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new UserError(`--kinds takes numbers from 0 to 65535, not ${JSON.stringify(text)}.`);
}
