/** What the commands that talk to a relay share. */
import { UserError } from "../core/errors.ts";
import { printJsonLine } from "../core/json_lines.ts";
import { KEY_VARIABLE, type Lines, parseIdentity, Relay } from "../tiny/mod.ts";

export const RELAY_FLAGS = { "relay": "", "key-env": KEY_VARIABLE };

export function openRelay({ relay, "key-env": variable }: typeof RELAY_FLAGS): Relay {
  if (relay === "") throw new UserError("--relay is required");
  // Errors quote the name, so a key pasted in its place must not get that far.
  if (!/^[^=\0]{1,60}$/.test(variable)) {
    throw new UserError("--key-env takes the name of the variable that holds the key.");
  }
  return new Relay(relay, parseIdentity(Deno.env.get(variable), variable));
}

export function standardLines(): Lines {
  return { input: Deno.stdin.readable, write: printJsonLine, log: console.error };
}
