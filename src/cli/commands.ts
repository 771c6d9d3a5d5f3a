import { BASIC_COMMANDS } from "./specs/basics.ts";
import type { Command } from "./specs/command.ts";

export const COMMANDS: Command[] = [...BASIC_COMMANDS];
