import type { Command } from "./command.ts";

export const VAULT_COMMANDS: Command[] = [];
