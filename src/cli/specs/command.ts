/** What is known of a command before its code is loaded. */

export const PERMISSIONS = ["read", "write", "env", "sys", "net", "run", "ffi", "import"] as const;

export interface Command {
  name: string;
  summary: string;
  usage: string[];
  /** Each flag, with its argument, and what it does. */
  flags: Record<string, string>;
  examples: string[];
  /** Deno lets only a process with every permission read /proc, which supervising a script takes. */
  needs: "all" | (typeof PERMISSIONS)[number][];
  /** Loads a function from the arguments to the exit code. */
  load(): Promise<{ default: (args: string[]) => number | Promise<number> }>;
}

export const PROFILE = { "--profile NAME": "Use this Hermes profile instead of the active one" };
export const JSON_OUTPUT = { "--json": "Print JSON" };
export const DRY_RUN = { "--dry-run": "Say what would change, and change nothing" };
