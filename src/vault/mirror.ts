/** Copies the entries of a host's built-in memory files to the Vault's global scope. */
import { sha256 } from "../core/digest.ts";
import { keyHash } from "./canonical.ts";
import { MIRROR_CATEGORY } from "./memories.ts";
import { head } from "./text.ts";
import type { Vault } from "./vault.ts";

const SUMMARY_LENGTH = 600;

export interface BuiltinWrite {
  /** Which file: `memory` or `user`. */
  target: string;
  /** The new entry, unless one was only removed. */
  added?: string;
  /** Any part of the entry that was removed or replaced. */
  removed?: string;
  /** Every entry of the file, now that it has been written. */
  entries: string[];
}

interface Tracked {
  digest: string;
  key: string;
  text: string;
}

/** Learns the keys of entries, so that one which was mirrored long ago can still be retired. */
export function trackEntries(vault: Vault, target: string, entries: string[]): void {
  vault.store.transaction(() => entries.forEach((entry) => track(vault, target, entry)));
}

export function mirrorWrite(vault: Vault, { target, added, removed, entries }: BuiltinWrite): void {
  const { store, outbox } = vault;
  const place = { category: MIRROR_CATEGORY, workspace: "" };
  store.transaction(() => {
    const retired = removed?.trim() ? findRemoved(vault, target, removed, entries) : [];
    for (const { digest, key } of retired) {
      outbox.add({ kind: "forget", ...place, key, reason: "removed from built-in memory" });
      store.run("DELETE FROM mirror WHERE target = ? AND digest = ?", target, digest);
    }
    if (added?.trim()) {
      const summary = head(vault.withoutSecrets(added), SUMMARY_LENGTH);
      outbox.add({
        kind: "remember",
        ...place,
        key: track(vault, target, added),
        body: { summary, source: "hermes-builtin-memory", target },
        tags: ["hermes", "builtin-memory", target],
        distinct: true,
      });
    }
    trackEntries(vault, target, entries);
  });
}

function findRemoved(vault: Vault, target: string, part: string, entries: string[]): Tracked[] {
  const present = new Set(entries.map((entry) => sha256(entry.trim())));
  const gone = vault.store.all<Tracked>("SELECT * FROM mirror WHERE target = ?", target)
    .filter(({ digest }) => !present.has(digest));
  const named = gone.filter(({ text }) => text.includes(vault.withoutSecrets(part.trim())));
  // A part of a secret matches nothing, since the stored text does not have it.
  return named.length === 0 && gone.length === 1 ? gone : named;
}

/** Returns the entry's key, which stays the one that it was first given. */
function track(vault: Vault, target: string, entry: string): string {
  return vault.store.get<{ key: string }>(
    "INSERT INTO mirror VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET key = key RETURNING key",
    target,
    sha256(entry.trim()),
    `builtin-${target}-${keyHash(entry)}`,
    vault.withoutSecrets(entry.trim()),
  )!.key;
}
