/** The server's `forget` and `supersede` take no workspace, so we must know who else has a key. */
import type { Store } from "../core/store.ts";
import type { VaultClient } from "./client.ts";
import { VaultRefusal } from "./errors.ts";
import { type Address, memoriesIn, type Memory } from "./memories.ts";

const PAGE_SIZE = 1000;

export interface Holding {
  /** The memory in the workspace that was asked about, if the Vault serves it. */
  served?: Memory;
  /** Whether this machine wrote it there, and it may wait for review. */
  proposed: boolean;
  /** Whether another workspace has the same key, or the Vault will not say. */
  shared: boolean;
}

export class Holders {
  constructor(
    private readonly client: VaultClient,
    private readonly store: Store,
    private readonly vault: string,
  ) {}

  async of(address: Address, signal: AbortSignal): Promise<Holding> {
    const { category, key, workspace } = address;
    const everywhere = await this.#scan(address, undefined, signal).catch((error) => {
      // A client that is bound to one workspace may not look at the others.
      if (!(error instanceof VaultRefusal)) throw error;
      return undefined;
    });
    const served = everywhere ?? await this.#scan(address, workspace, signal);
    const proposed = this.store.all<{ workspace: string }>(
      "SELECT workspace FROM proposals WHERE vault = ? AND category = ? AND key = ?",
      this.vault,
      category,
      key,
    );
    const isHere = (holder: { workspace: string }) => holder.workspace === workspace;
    return {
      served: served.find(isHere),
      proposed: proposed.some(isHere),
      shared: !everywhere || ![...served, ...proposed].every(isHere),
    };
  }

  /** A write is noted before it is sent, so those that still wait or were refused are left out. */
  countProposals(): number {
    const sql = `SELECT count(*) AS count FROM (
      SELECT category, key, workspace FROM proposals WHERE vault = ? EXCEPT
      SELECT category, key, workspace FROM outbox
      WHERE vault = ? AND kind = 'remember' AND job != ''
    )`;
    return this.store.get<{ count: number }>(sql, this.vault, this.vault)!.count;
  }

  /** False when there was one already. */
  addProposal({ category, key, workspace }: Address): boolean {
    const sql = "INSERT OR IGNORE INTO proposals VALUES (?, ?, ?, ?, ?)";
    return this.store.run(sql, this.vault, category, key, workspace, Date.now()) > 0;
  }

  dropProposal({ category, key, workspace }: Address): void {
    const sql =
      "DELETE FROM proposals WHERE vault = ? AND category = ? AND key = ? AND workspace = ?";
    this.store.run(sql, this.vault, category, key, workspace);
  }

  async #scan(
    { category, key }: Address,
    workspace_hash: string | undefined,
    signal: AbortSignal,
  ): Promise<Memory[]> {
    const found: Memory[] = [];
    let cursor: unknown;
    do {
      const args = { category, workspace_hash, cursor, limit: PAGE_SIZE };
      const page = await this.client.call("scan", args, signal);
      found.push(...memoriesIn(page).filter((memory) => memory.key === key && !memory.blanked));
      cursor = page.next_cursor;
    } while (cursor);
    return found;
  }
}
