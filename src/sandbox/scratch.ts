import { join } from "node:path";
import { removeLeftovers } from "../core/cache.ts";
import { messageOf, UserError } from "../core/errors.ts";
import { listIfPresent, realPath } from "../core/paths.ts";
import { self } from "../core/programs.ts";

const PREFIX = "satchel-run.";

let parent: string | undefined;

/** A private folder for one run, which holds its HOME, its TMPDIR and Deno's own files. */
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
    Deno.mkdirSync(join(scratch, "home/tmp"), { recursive: true });
    Deno.mkdirSync(join(scratch, "deno"));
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

export async function removeScratch(scratch: string): Promise<void> {
  try {
    await Deno.remove(scratch, { recursive: true });
  } catch {
    // The script may have taken the permissions off its folders. If this fails too, the result
    // still matters more than the litter.
    unlock(scratch);
    await Deno.remove(scratch, { recursive: true }).catch(() => {});
  }
}

function unlock(folder: string): void {
  for (const { name, isDirectory } of listIfPresent(folder)) {
    if (!isDirectory) continue;
    Deno.chmodSync(join(folder, name), 0o700);
    unlock(join(folder, name));
  }
}
