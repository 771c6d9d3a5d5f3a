import { join } from "node:path";
import { removeLeftovers } from "../core/cache.ts";
import { messageOf, UserError } from "../core/errors.ts";
import { removeIfPresent } from "../core/files.ts";
import { listIfPresent, realPath } from "../core/paths.ts";
import { self } from "../core/programs.ts";

const PREFIX = "satchel-run.";

let parent: string | undefined;
const made = new Set<string>();

addEventListener("unload", () => made.forEach(removeNow));

/** A private folder for one run, which holds its HOME and its TMPDIR. */
export function makeScratch(): string {
  try {
    if (parent === undefined) {
      // In the cache no other script's grant can include it, but a flag cannot name a comma.
      const { cache } = self();
      parent = realPath(cache.includes(",") ? "/tmp" : join(cache, "scratch"));
      removeLeftovers(parent, PREFIX);
    }
    Deno.mkdirSync(parent, { recursive: true });
    const scratch = Deno.makeTempDirSync({ dir: parent, prefix: `${PREFIX}${Deno.pid}.` });
    made.add(scratch);
    Deno.mkdirSync(join(scratch, "home/tmp"), { recursive: true });
    return scratch;
  } catch (cause) {
    throw new UserError(
      `Cannot prepare the sandbox: ${messageOf(cause)}. Free some space, or set SATCHEL_CACHE_DIR.`,
      { cause },
    );
  }
}

export function isScratch(path: string): boolean {
  return path.startsWith(`${parent}/${PREFIX}${Deno.pid}.`);
}

/** Removes a scratch folder in the background, so that no result waits for it. */
export function removeScratch(scratch: string): void {
  setTimeout(() =>
    Deno.remove(scratch, { recursive: true }).catch(() => {}).then(() => removeNow(scratch))
  );
}

function removeNow(scratch: string): void {
  made.delete(scratch);
  try {
    // The script may have taken the permissions off its folders.
    unlock(scratch);
    removeIfPresent(scratch);
  } catch {
    // The next process sweeps what is left.
  }
}

function unlock(folder: string): void {
  for (const { name, isDirectory } of listIfPresent(folder)) {
    if (!isDirectory) continue;
    Deno.chmodSync(join(folder, name), 0o700);
    unlock(join(folder, name));
  }
}
