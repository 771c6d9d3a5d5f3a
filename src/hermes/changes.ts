/** Installing is planned in full before anything is written, so a dry run and a refusal are free. */
import { dirname, join } from "node:path";
import { readTextIfPresent, removeIfPresent, writeAtomically } from "../core/files.ts";
import { listIfPresent } from "../core/paths.ts";

export type Change =
  | { action: "write"; path: string; content: string; mode?: number }
  | { action: "link"; path: string; target: string }
  | { action: "remove"; path: string };

/** The changes after which the top of `folder` holds `files`, written in order, and no other file. */
export function planFolder(folder: string, files: Map<string, string>): Change[] {
  const writes = [...files]
    .map(([name, content]) => ({ action: "write" as const, path: join(folder, name), content }))
    .filter(({ path, content }) => readTextIfPresent(path) !== content);
  const removals = listIfPresent(folder)
    .filter(({ name, isFile }) => isFile && !files.has(name))
    .map(({ name }) => ({ action: "remove" as const, path: join(folder, name) }));
  return [...writes, ...removals];
}

export function applyChanges(changes: Change[]): void {
  for (const change of changes) {
    if (change.action === "write") writeAtomically(change.path, change.content, change.mode);
    else removeIfPresent(change.path);
    if (change.action === "link") {
      Deno.mkdirSync(dirname(change.path), { recursive: true });
      Deno.symlinkSync(change.target, change.path);
    }
  }
}
