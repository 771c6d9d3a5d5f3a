import { UserError } from "../core/errors.ts";
import type { Settings } from "../core/settings.ts";
import { readAtMost } from "../core/streams.ts";
import type { ToolContext } from "../core/tool.ts";

/** The context of a call from a shell. Ctrl-C and SIGTERM cancel it. */
export function shellContext(settings: Settings, approve: ToolContext["approve"]): ToolContext {
  const cancel = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    Deno.addSignalListener(name, () => cancel.abort(name));
  }
  return { cwd: Deno.cwd(), settings, signal: cancel.signal, approve };
}

/** All of standard input, refused as soon as it passes `maxMib`. */
export async function readStdin(maxMib = 32): Promise<string> {
  const bytes = await readAtMost(Deno.stdin.readable, maxMib);
  if (!bytes) throw new UserError(`Standard input is over ${maxMib} MiB. Put the data in a file.`);
  return new TextDecoder().decode(bytes);
}
