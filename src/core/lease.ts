import { dirname } from "node:path";

/**
 * Takes the sole right to a job, such as sending an outbox, or returns undefined when another holder
 * has it. It is a `flock` on `path`, so it needs no expiry: the kernel frees it when its holder dies.
 */
export function tryLease(path: string): Deno.FsFile | undefined {
  Deno.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const file = Deno.openSync(path, { write: true, create: true, mode: 0o600 });
  if (file.tryLockSync(true)) return file;
  file.close();
  return undefined;
}
