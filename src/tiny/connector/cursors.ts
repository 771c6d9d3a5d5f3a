/** How far each room has been read, and which events near that point were already taken in. */
import type { Store } from "../../core/store.ts";
import { type NostrEvent, nowSeconds } from "../event.ts";
import { OVERLAP_SECONDS } from "../relay/subscription.ts";
import type { ImportedCursor } from "./shared_files.ts";

export const ALL_ROOMS = "*";

/** How far behind a room's newest event an id is remembered, and a late event still accepted. */
const MEMORY_SECONDS = 3600;

interface Cursor {
  floor: number;
  newest: number;
}

export class Cursors {
  constructor(private readonly store: Store) {}

  /** Keeps cursors for exactly these scopes. One that is new starts now, and runs no history. */
  watch(scopes: string[], imported?: ImportedCursor): void {
    const { store } = this;
    store.transaction(() => {
      for (const scope of scopes) {
        const own = this.#get(scope) ?? this.#get(ALL_ROOMS);
        const isBehind = imported && imported.newest > (own?.newest ?? 0);
        const now = { floor: nowSeconds(), newest: nowSeconds() };
        const { floor, newest } = isBehind ? imported : own ?? now;
        store.run("INSERT OR REPLACE INTO cursors VALUES (?, ?, ?)", scope, floor, newest);
        for (const [id, time] of isBehind ? imported.seen : []) this.#remember(id, ALL_ROOMS, time);
      }
      const watched = JSON.stringify(scopes);
      store.run("DELETE FROM cursors WHERE scope NOT IN (SELECT value FROM json_each(?))", watched);
    });
  }

  since(scope: string): number {
    const { floor, newest } = this.#get(scope)!;
    return Math.max(floor, newest - OVERLAP_SECONDS);
  }

  /** Whether `event` is new. It will not be so again, so act on it in the same transaction. */
  markSeen(scope: string, { id, created_at }: NostrEvent): boolean {
    return created_at >= this.#get(scope)!.floor && this.#remember(id, scope, created_at);
  }

  /** An author's fast clock must not carry the cursor past events still to come. */
  advance(scope: string, time: number): void {
    const newest = Math.min(time, nowSeconds());
    this.store.run(
      "UPDATE cursors SET newest = ?1 WHERE scope = ?2 AND newest < ?1",
      newest,
      scope,
    );
  }

  prune(): void {
    const { store } = this;
    store.transaction(() => {
      store.run("UPDATE cursors SET floor = max(floor, newest - ?)", MEMORY_SECONDS);
      // The ids of a scope that is no longer watched may still matter to the others.
      const floors = store.all<{ scope: string; floor: number }>(`
        SELECT scope, coalesce(floor, (SELECT min(floor) FROM cursors)) AS floor
        FROM (SELECT DISTINCT scope FROM seen) LEFT JOIN cursors USING (scope)`);
      for (const { scope, floor } of floors) {
        store.run("DELETE FROM seen WHERE scope = ? AND created_at < ?", scope, floor);
      }
    });
  }

  #get(scope: string): Cursor | undefined {
    return this.store.get<Cursor>("SELECT floor, newest FROM cursors WHERE scope = ?", scope);
  }

  #remember(id: string, scope: string, time: number): boolean {
    return this.store.run("INSERT OR IGNORE INTO seen VALUES (?, ?, ?)", id, scope, time) > 0;
  }
}
