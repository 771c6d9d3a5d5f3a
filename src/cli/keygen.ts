import { printJsonLine } from "../core/json_lines.ts";
import { generateKeys } from "../tiny/mod.ts";
import { parseGoFlags } from "./args.ts";

export default function keygen(argv: string[]): number {
  parseGoFlags(argv, {});
  printJsonLine(generateKeys());
  return 0;
}
