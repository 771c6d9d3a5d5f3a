/** What `install` and `uninstall` share: their flags, and carrying out and reporting a plan. */
import { applyChanges, type Change } from "../hermes/changes.ts";
import { PROFILE_AND_JSON } from "./args.ts";
import { printJson } from "./terminal.ts";

export const CHANGE_FLAGS = { ...PROFILE_AND_JSON, "dry-run": { type: "boolean" } } as const;

export interface Plan {
  home: string;
  changes: Change[];
  notes: string[];
  /** The closing lines, for when something changed and for when nothing had to. */
  done: string;
  unchanged: string;
}

export function carryOut(plan: Plan, flags: { "dry-run"?: boolean; json?: boolean }): void {
  const { home, changes, notes } = plan;
  const dryRun = flags["dry-run"] ?? false;
  if (!dryRun) applyChanges(changes);
  if (flags.json) {
    const listed = changes.map(({ action, path }) => ({ action, path }));
    return printJson({ home, dry_run: dryRun, changes: listed, notes });
  }
  const done = { write: "Wrote", link: "Linked", remove: "Removed" };
  for (const { action, path } of changes) {
    console.log(`${dryRun ? `Would ${action}` : done[action]} ${path}`);
  }
  console.log(changes.length === 0 ? plan.unchanged : dryRun ? "Nothing was changed." : plan.done);
  for (const note of notes) console.log(`\n${note}`);
}
