/** Finds the file and the directory that a call names, and checks them against the grant. */
import { dirname, extname, join } from "node:path";
import { UserError } from "../core/errors.ts";
import { isWithin, realPath, resolveUserPath, statIfPresent } from "../core/paths.ts";
import type { Grant } from "./grant.ts";
import { nearestPackageJson } from "./package_json.ts";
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
    const main = join(cwd, INLINE_NAME);
    return {
      main,
      cwd,
      inline: true,
      usesWorkers: usesWorkers(code),
      asksIfMain: false,
    };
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
  const asksIfMain = /import\.meta\b(?!\.(url|dirname|filename|resolve))|Deno\.mainModule/.test(
    source,
  );
  return {
    main,
    cwd,
    inline: false,
    style: styleOf(main, source),
    usesWorkers: usesWorkers(source),
    asksIfMain,
  };
}

function assertReadable(grant: Grant, path: string): void {
  const refusal = explainUnreadable(grant, path);
  if (refusal) throw new UserError(refusal);
}

function styleOf(main: string, source: string): Script["style"] {
  if (isPlainlyCommonJs(main, source)) return "commonjs";
  const mixes = /\.m?ts$/.test(main) || /\brequire[(.]|\b__(dir|file)name\b/.test(source);
  return mixes ? "mixed" : undefined;
}

/** A cautious guess. When it says no, Deno decides. */
function isPlainlyCommonJs(main: string, source: string): boolean {
  if (!main.endsWith(".js")) return main.endsWith(".cjs");
  if (/\b(import|export|await)\b/.test(source)) return false;
  const manifest = nearestPackageJson(dirname(main));
  return !manifest || !/"type"\s*:\s*"module"/.test(Deno.readTextFileSync(manifest));
}

function usesWorkers(source: string): boolean {
  return /\bWorker\b|worker_threads/.test(source);
}
