import type { Command } from "./command.ts";

export const MAIL_COMMANDS: Command[] = [];
