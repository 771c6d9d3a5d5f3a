/** The turns under way in all processes. Each holds a lease, so a killed one is known at once. */
import { sha256 } from "../core/digest.ts";
import { removeIfPresent } from "../core/files.ts";
import { tryLease } from "../core/lease.ts";
import type { Mailbox } from "./mailbox.ts";
import { HOUR_MS } from "./time.ts";

/** A turn can fail without a word while its process lives on. */
const LONGEST_TURN_MS = 6 * HOUR_MS;

export interface Turn {
  id: string;
  session: string;
  /** False for a turn that may send, but must not be handed the inbox. */
  getsMail: boolean;
}

export class Turns {
  readonly #held = new Map<string, Deno.FsFile | undefined>();

  constructor(private readonly mailbox: Mailbox) {}

  open({ id, session, getsMail }: Turn): void {
    const { store } = this.mailbox;
    store.transaction(() => {
      this.closeAbandoned(session);
      this.#held.set(id, tryLease(this.#leasePath(id)));
      const values = [id, session, Number(getsMail), Date.now()];
      store.run("INSERT OR REPLACE INTO turns VALUES (?, ?, ?, ?)", ...values);
    });
  }

  current(session: string | undefined): Turn | undefined {
    const row = this.mailbox.store.get<{ id: string; session: string; gets_mail: number }>(
      "SELECT * FROM turns WHERE session = ?",
      session ?? null,
    );
    return row && { id: row.id, session: row.session, getsMail: row.gets_mail === 1 };
  }

  /** Ends a turn, and hands back whatever it still holds. */
  close(id: string): void {
    const { store } = this.mailbox;
    store.transaction(() => {
      store.run("UPDATE inbox SET turn = NULL WHERE turn = ?", id);
      store.run("UPDATE outbox SET turn = NULL WHERE turn = ?", id);
      store.run("DELETE FROM turns WHERE id = ?", id);
      this.#letGo(id);
    });
  }

  /** Closes the turns that will never report their end, such as earlier ones of `movedOn`. */
  closeAbandoned(movedOn?: string): void {
    const { store } = this.mailbox;
    store.transaction(() => {
      const turns = store.all<{ id: string; session: string; started_at: number }>(
        "SELECT * FROM turns",
      );
      for (const { id, session, started_at } of turns) {
        using orphaned = tryLease(this.#leasePath(id));
        const expired = started_at < Date.now() - LONGEST_TURN_MS;
        if (orphaned || expired || session === movedOn) this.close(id);
      }
      for (const id of this.#held.keys()) {
        if (!turns.some((turn) => turn.id === id)) this.#letGo(id);
      }
    });
  }

  [Symbol.dispose](): void {
    for (const id of this.#held.keys()) this.#letGo(id);
  }

  #letGo(id: string): void {
    removeIfPresent(this.#leasePath(id));
    this.#held.get(id)?.close();
    this.#held.delete(id);
  }

  #leasePath(id: string): string {
    return this.mailbox.leasePath(`turn-${sha256(id)}`);
  }
}
