/** A plugin's folder. The toolchain's own reads and writes obey the same grant as a script's. */
import { join } from "node:path";
import { UserError } from "../../core/errors.ts";
import { writeAtomically } from "../../core/files.ts";
import { isWithin, listIfPresent, realPath, statIfPresent } from "../../core/paths.ts";
import type { ToolContext } from "../../core/tool.ts";
import { type Grant, makeGrant, resolveGranted, sandboxSettings } from "../../sandbox/mod.ts";

export const MANIFEST = "plugin.json";
/** Where a new plugin gets the types and the test host. */
export const KIT_FOLDER = "satchel";

const MAX_FILES = 5000;
const MAX_FILE_MIB = 8;

export interface Project {
  /** Absolute, with its symlinks resolved. */
  folder: string;
  grant: Grant;
  context: ToolContext;
}

export function grantOf(context: ToolContext): Grant {
  return makeGrant(context.cwd, sandboxSettings(context.settings));
}

export function openProject(dir: string | undefined, context: ToolContext): Project {
  const grant = grantOf(context);
  const folder = resolveGranted(grant, dir || ".", "read");
  if (statIfPresent(join(folder, MANIFEST))) return { folder, grant, context };
  throw new UserError(
    `There is no ${MANIFEST} in ${folder}. Name a plugin's folder, or create one.`,
  );
}

/** A file's text. Throws if it is missing, too large, or a link that leaves the folder. */
export function readProjectFile({ folder }: Project, name: string): string {
  const path = realPath(join(folder, name));
  const info = statIfPresent(path);
  if (!isWithin(path, folder)) {
    throw new UserError("It links to a file outside the plugin's folder.");
  }
  if (!info?.isFile) throw new UserError("There is no such file.");
  if (info.size > MAX_FILE_MIB * 1024 * 1024) {
    throw new UserError(`It is over ${MAX_FILE_MIB} MiB.`);
  }
  const text = new TextDecoder().decode(Deno.readFileSync(path));
  if (text.startsWith("\uFFFD\uFFFD")) {
    throw new UserError("It looks like UTF-16. Save it as UTF-8.");
  }
  return text;
}

/** Checks every path before it writes the first. */
export function writeGranted(grant: Grant, files: [string, string | Uint8Array][]): void {
  const checked = files.map(([path, data]) =>
    [resolveGranted(grant, path, "write"), data] as const
  );
  for (const [path, content] of checked) writeAtomically(path, content);
}

/** The author's own files, relative and sorted: no packages, dot entries, kit or build output. */
export function listOwnFiles({ folder }: Project): string[] {
  const files: string[] = [];
  const queue = [""];
  for (const parent of queue) {
    for (const { name, isDirectory } of listIfPresent(join(folder, parent))) {
      const path = join(parent, name);
      if (name.startsWith(".") || name === "node_modules" || [KIT_FOLDER, "dist"].includes(path)) {
        continue;
      }
      if (!isDirectory) files.push(path);
      else if (!statIfPresent(join(folder, path, MANIFEST))) queue.push(path);
    }
    if (files.length + queue.length > MAX_FILES) {
      throw new UserError(`${folder} has over ${MAX_FILES} files. Give the plugin its own folder.`);
    }
  }
  return files.sort();
}

export function isSourceFile(path: string): boolean {
  return /\.([cm]?[jt]s|[jt]sx)$/.test(path) && !/\.d\.[cm]?ts$/.test(path);
}

/** The names that `node --test` and vitest look for. */
export function isTestFile(path: string): boolean {
  return isSourceFile(path) && /(^|\/)(tests?|__tests__)\/|(^|[/._-])(test|spec)\.\w+$/.test(path);
}
