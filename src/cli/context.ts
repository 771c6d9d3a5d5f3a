import { UserError } from "../core/errors.ts";
import type { Settings } from "../core/settings.ts";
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
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of Deno.stdin.readable) {
    size += chunk.length;
    if (size > maxMib * 1024 * 1024) {
      throw new UserError(`Standard input is over ${maxMib} MiB. Put the data in a file.`);
    }
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}
