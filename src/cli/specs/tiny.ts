import type { Command } from "./command.ts";

export const TINY_COMMANDS: Command[] = [];
