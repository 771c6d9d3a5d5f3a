/** Picks the command, loads only that one, and runs it. */
import { COMMANDS } from "./cli/commands.ts";
import { type Command, PERMISSIONS } from "./cli/specs/command.ts";
import { isTinyagent, TINYAGENT_COMMANDS } from "./cli/tinyagent.ts";
import { messageOf, UsageError, UserError } from "./core/errors.ts";
import { VERSION } from "./core/version.ts";

const asTinyagent = isTinyagent();

async function main([name, ...args]: string[]): Promise<number> {
  // The second word may follow a subcommand, but after a script's name it is the script's.
  const wantsHelp = args.slice(0, name === "run" ? 1 : 2).some((arg) => /^(--help|-h)$/.test(arg));
  if (asTinyagent && (wantsHelp || !TINYAGENT_COMMANDS.includes(name ?? ""))) {
    const usage = `usage: tinyagent ${TINYAGENT_COMMANDS.join("|")} [FLAGS]`;
    throw new UserError(`${usage} (this is Satchel ${VERSION}; see \`satchel COMMAND --help\`)`);
  }
  if (name === "--version" || name === "-V") {
    console.log(`satchel ${VERSION}`);
    return 0;
  }
  const command = COMMANDS.find((command) => command.name === name);
  if (command === undefined || wantsHelp) {
    const { showHelp } = await import("./cli/help.ts");
    return showHelp(name, args);
  }
  // Loading reads a file, which the command itself may have no need to do.
  const { default: run } = await command.load();
  dropUnneededPermissions(command);
  return await run(args);
}

function dropUnneededPermissions({ needs }: Command): void {
  if (needs === "all") return;
  for (const name of PERMISSIONS) {
    if (!needs.includes(name)) Deno.permissions.revokeSync({ name });
  }
}

try {
  Deno.exit(await main(Deno.args));
} catch (error) {
  const isExpected = error instanceof UserError || !(error instanceof Error);
  console.error(`${asTinyagent ? "" : "satchel: "}${isExpected ? messageOf(error) : error.stack}`);
  if (error instanceof UsageError) console.error("See `satchel --help`.");
  Deno.exit(error instanceof UsageError ? 2 : 1);
}
