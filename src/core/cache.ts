/** The cache of the compiled and source forms. `packaging/header.sh` follows the same rules. */
import { dirname, join, resolve } from "node:path";
import { messageOf, UserError } from "./errors.ts";
import { removeIfPresent } from "./files.ts";
import { listIfPresent, statIfPresent, userHome } from "./paths.ts";

export interface CacheFile {
  name: string;
  data?: Uint8Array;
}

/** The first candidate that is, or can be made, a writable folder of this user's. */
export function cacheDirectory(): string {
  const chosen = Deno.env.get("SATCHEL_CACHE_DIR");
  const candidates = chosen ? [resolve(chosen)] : [
    resolve(Deno.env.get("XDG_CACHE_HOME") || join(userHome(), ".cache"), "satchel"),
    resolve(Deno.env.get("TMPDIR") || "/tmp", `satchel-${Deno.uid()}`),
  ];
  const directory = candidates.find(isOwnWritableFolder);
  if (directory) return directory;
  throw new UserError(
    `Cannot use ${candidates.at(-1)} as a cache. ` +
      "Set SATCHEL_CACHE_DIR to a folder that you own and can write to.",
  );
}

function isOwnWritableFolder(path: string): boolean {
  try {
    Deno.mkdirSync(path, { recursive: true, mode: 0o700 });
    const fs = process.getBuiltinModule("node:fs");
    fs.accessSync(path, fs.constants.W_OK);
    return [Deno.lstatSync(path), Deno.statSync(path)].every(({ uid }) => uid === Deno.uid());
  } catch {
    return false;
  }
}

/** Returns the cache folder `name`. The first call fills it; others see all of it or none. */
export async function publishInCache(
  name: string,
  readFiles: () => Promise<CacheFile[]>,
): Promise<string> {
  const cache = cacheDirectory();
  const directory = join(cache, name);
  if (statIfPresent(directory)) return directory;

  removeLeftovers(cache, "unpack.");
  const draft = Deno.makeTempDirSync({ dir: cache, prefix: `unpack.${Deno.pid}.` });
  try {
    for (const { name, data = new Uint8Array() } of await readFiles()) {
      Deno.mkdirSync(dirname(join(draft, name)), { recursive: true });
      Deno.writeFileSync(join(draft, name), data, { mode: 0o700 });
    }
    Deno.renameSync(draft, directory);
  } catch (cause) {
    // Losing the race to another first run is no fault.
    if (statIfPresent(directory)) return directory;
    throw new UserError(
      `Cannot unpack into ${cache}: ${
        messageOf(cause)
      }. Free 150 MB there, or set SATCHEL_CACHE_DIR.`,
      { cause },
    );
  } finally {
    removeIfPresent(draft);
  }
  return directory;
}

/** Removes the entries `<prefix><pid>.*` whose process was killed before it could. */
export function removeLeftovers(directory: string, prefix: string): void {
  for (const { name } of listIfPresent(directory)) {
    const pid = name.startsWith(prefix) ? parseInt(name.slice(prefix.length)) : NaN;
    if (!(pid > 0) || isRunning(pid)) continue;
    try {
      removeIfPresent(join(directory, name));
    } catch {
      // Another process is sweeping too, or a script locked its folder; neither should stop us.
    }
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}
