import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

/** Whether `path` is `parent` or lies beneath it. Both are absolute and normalised. */
export function isWithin(path: string, parent: string): boolean {
  return path === parent || path.startsWith(parent === "/" ? parent : `${parent}/`);
}

/** Resolves the symlinks in as much of `path` as exists. */
export function realPath(path: string): string {
  const real = ifPresent(path, Deno.realPathSync);
  if (real !== undefined || path === dirname(path)) return real ?? path;
  return join(realPath(dirname(path)), basename(path));
}

/** Asks first, since an exception costs far more than a system call and many paths are missing. */
function ifPresent<Result>(path: string, read: (path: string) => Result): Result | undefined {
  try {
    return existsSync(path) ? read(path) : undefined;
  } catch {
    return undefined;
  }
}

export function userHome(): string {
  return resolve(Deno.env.get("HOME") || process.getBuiltinModule("node:os").homedir());
}

/** Makes a path absolute as a shell user would expect, `~` included. */
export function resolveUserPath(base: string, path: string): string {
  return resolve(base, path.replace(/^~(?=$|\/)/, userHome));
}

/** `stat`, with undefined for anything that cannot be reached. */
export function statIfPresent(path: string): Deno.FileInfo | undefined {
  return ifPresent(path, Deno.statSync);
}

/** The entries of a directory, or none when it cannot be listed. */
export function listIfPresent(directory: string): Deno.DirEntry[] {
  try {
    return [...Deno.readDirSync(directory)];
  } catch {
    return [];
  }
}

/** The first executable file called `name` on PATH, else in one of `fallbackDirectories`. */
export function findProgram(name: string, fallbackDirectories: string[] = []): string | undefined {
  const onPath = (Deno.env.get("PATH") ?? "").split(":").filter((entry) => entry.startsWith("/"));
  return [...onPath, ...fallbackDirectories].map((entry) => join(entry, name)).find(isExecutable);
}

export function isExecutable(path: string): boolean {
  const info = statIfPresent(path);
  return info !== undefined && info.isFile && ((info.mode ?? 0) & 0o111) !== 0;
}
