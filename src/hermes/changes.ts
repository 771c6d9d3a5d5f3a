/** Installing is planned in full before anything is written, so a dry run and a refusal are free. */
import { removeIfPresent, writeAtomically } from "../core/files.ts";

export type Change =
  | { action: "write"; path: string; content: string; mode?: number }
  | { action: "remove"; path: string };

export function applyChanges(changes: Change[]): void {
  for (const change of changes) {
    if (change.action === "write") writeAtomically(change.path, change.content, change.mode);
    else removeIfPresent(change.path);
  }
}
