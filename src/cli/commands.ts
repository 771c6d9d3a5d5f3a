import { BASIC_COMMANDS } from "./specs/basics.ts";
import type { Command } from "./specs/command.ts";
import { PLUGIN_COMMAND } from "./specs/plugin.ts";

export const COMMANDS: Command[] = [...BASIC_COMMANDS, PLUGIN_COMMAND];
