/** Under the name `tinyagent`, Satchel has that program's commands, messages and exit codes. */

export const TINYAGENT_COMMANDS = ["keygen", "rpc", "call", "diagnose", "mcp"];

export function isTinyagent(): boolean {
  // The archive's header passes on the name that it was started by. `self()` would load much more.
  return /(^|\/)tinyagent$/.test(Deno.env.get("SATCHEL_EXECUTABLE") ?? process.argv0);
}
