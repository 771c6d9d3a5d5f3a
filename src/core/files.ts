import { dirname } from "node:path";
import { messageOf, UserError } from "./errors.ts";
import { realPath, statIfPresent } from "./paths.ts";

/** A UTF-8 file's text, byte order mark included, or undefined when there is no such file. */
export function readTextIfPresent(path: string): string | undefined {
  let bytes: Uint8Array;
  try {
    bytes = Deno.readFileSync(path);
  } catch (cause) {
    if (cause instanceof Deno.errors.NotFound) return undefined;
    throw new UserError(`Cannot read ${path}: ${messageOf(cause)}`, { cause });
  }
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
    if (!text.includes("\0")) return text;
  } catch {
    // Reported below, with UTF-16 that happens to decode.
  }
  throw new UserError(`${path} is not UTF-8 text. Save it again as UTF-8.`);
}

export function withoutBom(text: string): string {
  return text.replace(/^\uFEFF/, "");
}

export function jsonText(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/**
 * Replaces a file so that a crash leaves the old content or the new. It writes through a symlink,
 * and an existing file keeps its owner and, unless `mode` is given, its mode.
 */
export function writeAtomically(path: string, content: string | Uint8Array, mode?: number): void {
  const target = realPath(path);
  const draft = `${target}.${crypto.randomUUID().slice(0, 8)}.tmp`;
  const before = statIfPresent(target);
  try {
    Deno.mkdirSync(dirname(target), { recursive: true });
    Deno.writeFileSync(draft, typeof content === "string" ? Buffer.from(content) : content, {
      createNew: true,
      mode: mode ?? before?.mode ?? 0o644,
    });
    if (before && Deno.uid() === 0) Deno.chownSync(draft, before.uid, before.gid);
    using file = Deno.openSync(draft);
    file.syncSync();
    Deno.renameSync(draft, target);
  } catch (cause) {
    removeIfPresent(draft);
    throw new UserError(
      `Cannot write ${path}: ${messageOf(cause)}. Check the folder's permissions and free space.`,
      { cause },
    );
  }
}

/** Removes a file, a link or a whole folder. */
export function removeIfPresent(path: string): void {
  try {
    Deno.removeSync(path, { recursive: true });
  } catch (error) {
    const absent = error instanceof Deno.errors.NotFound ||
      error instanceof Deno.errors.NotADirectory;
    if (!absent) throw error;
  }
}
