import { BASIC_COMMANDS, SETUP_COMMANDS } from "./specs/basics.ts";
import type { Command } from "./specs/command.ts";
import { MAIL_COMMANDS } from "./specs/mail.ts";
import { PLUGIN_COMMAND } from "./specs/plugin.ts";
import { TINY_COMMANDS } from "./specs/tiny.ts";
import { VAULT_COMMANDS } from "./specs/vault.ts";

export const COMMANDS: Command[] = [
  ...BASIC_COMMANDS,
  PLUGIN_COMMAND,
  ...MAIL_COMMANDS,
  ...VAULT_COMMANDS,
  ...TINY_COMMANDS,
  ...SETUP_COMMANDS,
];
