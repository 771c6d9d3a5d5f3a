/** Finds the file and the directory that a call names, and checks them against the grant. */
import { extname, join } from "node:path";
import { UserError } from "../core/errors.ts";
import { isWithin, realPath, resolveUserPath, statIfPresent } from "../core/paths.ts";
import type { Grant } from "./grant.ts";
import { explainUnreadable } from "./refusals.ts";
import type { Script } from "./runtimes.ts";

const EXTENSIONS = [".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"];
const INLINE_NAME = "inline-code.js";
const MAX_SCRIPT_MIB = 64;

export function locateDirectory(grant: Grant, cwd = "."): string {
  const path = resolveUserPath(grant.workdir, cwd);
  const real = realPath(path);
  if (real !== grant.workdir) assertReadable(grant, path);
  if (statIfPresent(real)?.isDirectory) return real;
  throw new UserError(`cwd ${path} is not a directory. Create it first, or leave cwd out.`);
}

export function locateScript(
  grant: Grant,
  cwd: string,
  { file = "", code }: { file?: string; code?: string },
): Script {
  if (code !== undefined) {
    return { main: join(cwd, INLINE_NAME), inline: true, usesWorkers: usesWorkers(code) };
  }

  const candidates = [cwd, grant.workdir].map((base) => resolveUserPath(base, file));
  const path = candidates.find(statIfPresent) ?? candidates[0]!;
  const main = realPath(path);
  const info = statIfPresent(main);
  if (info || !isWithin(main, grant.workdir)) assertReadable(grant, path);
  if (!info?.isFile) {
    throw new UserError(`There is no file ${path}. Write it first, or pass the script as code.`);
  }
  if (!EXTENSIONS.includes(extname(main))) {
    throw new UserError(`Cannot run ${path}: its name must end in ${EXTENSIONS.join(", ")}.`);
  }
  if (info.size > MAX_SCRIPT_MIB * 1024 * 1024) {
    throw new UserError(`${path} is over ${MAX_SCRIPT_MIB} MiB. Move its data to another file.`);
  }
  const source = Deno.readTextFileSync(main);
  if (source.startsWith("\uFFFD\uFFFD")) {
    throw new UserError(`${path} looks like UTF-16. Save it again as UTF-8.`);
  }
  return { main, inline: false, usesWorkers: usesWorkers(source) };
}

function assertReadable(grant: Grant, path: string): void {
  const refusal = explainUnreadable(grant, path);
  if (refusal) throw new UserError(refusal);
}

function usesWorkers(source: string): boolean {
  return /\bWorker\b|worker_threads/.test(source);
}
