/** Every write is stored here before it is sent, and is sent in the order it was made. */
import { UserError } from "../core/errors.ts";
import type { Store } from "../core/store.ts";
import { prune } from "./database.ts";
import type { Job, Outcome } from "./jobs.ts";
import type { Address } from "./memories.ts";

const MAX_WAITING = 10_000;

/** Receipts do not wait behind memories, nor memories behind receipts. */
export type Lane = "memory" | "receipts";

export interface Entry {
  id: number;
  job: Job;
}

const CANCELLED: Outcome = { status: "cancelled", detail: "It was forgotten before it was sent." };

/** The part of the store that belongs to one Vault, so that no write goes to another. */
export class Outbox {
  constructor(private readonly store: Store, private readonly vault: string) {}

  /** Stores a job. A forget cancels the writes to its memory that still wait. */
  add(job: Job): { id: number; cancelled: number } {
    return this.store.transaction(() => {
      prune(this.store);
      if (job.kind === "remember" && this.waiting() >= MAX_WAITING) {
        throw new UserError(
          `${MAX_WAITING} writes already wait for the Vault. \`satchel memory status\` says why.`,
        );
      }
      const cancelled = job.kind === "forget" ? this.#waitingFor(job, "remember") : [];
      for (const entry of cancelled) this.settle(entry, CANCELLED);
      this.#noteChange(job);
      const { id } = this.store.get<{ id: number }>(
        `INSERT INTO outbox (vault, lane, kind, category, key, workspace, job, at)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
        this.vault,
        job.kind === "receipt" ? "receipts" : "memory",
        job.kind,
        ...job.kind === "receipt" ? [null, null, null] : columnsOf(job),
        JSON.stringify(job),
        Date.now(),
      )!;
      return { id, cancelled: cancelled.length };
    });
  }

  next(lane: Lane): Entry | undefined {
    return this.#entries("lane = ? ORDER BY id LIMIT 1", lane)[0];
  }

  /** Records what came of a job. Only a refused one keeps its content, so that it is not lost. */
  settle({ id, job }: Entry, outcome: Outcome): void {
    this.store.transaction(() => {
      this.store.run(
        "UPDATE outbox SET outcome = ?, job = ?, at = ? WHERE id = ? AND outcome IS NULL",
        JSON.stringify(outcome),
        outcome.status === "refused" ? JSON.stringify(job) : "",
        Date.now(),
        id,
      );
      this.#noteChange(job);
    });
  }

  /** Hands over the outcome of a job that has one, and drops its row. */
  collect(id: number): Outcome | undefined {
    const row = this.store.get<{ outcome: string }>(
      "DELETE FROM outbox WHERE id = ? AND outcome IS NOT NULL RETURNING outcome",
      id,
    );
    return row && JSON.parse(row.outcome);
  }

  /** Notes that the server crashed on a job, and returns how often it has. */
  countCrash(id: number): number {
    const sql = "UPDATE outbox SET crashes = crashes + 1 WHERE id = ? RETURNING crashes";
    return this.store.get<{ crashes: number }>(sql, id)?.crashes ?? 0;
  }

  waiting(): number {
    return this.#count("vault = ?");
  }

  /** How many jobs were made for a Vault at another address. */
  waitingElsewhere(): number {
    return this.#count("vault != ?");
  }

  /** The latest jobs that the Vault refused when nobody was there to be told. */
  refused(): { job: Job; reason: string }[] {
    return this.store.all<{ job: string; outcome: string }>(
      `SELECT job, outcome FROM outbox WHERE outcome IS NOT NULL AND job != '' AND vault = ?
       ORDER BY at DESC LIMIT 20`,
      this.vault,
    ).map((row) => ({ job: JSON.parse(row.job), reason: JSON.parse(row.outcome).detail }));
  }

  /** A number that rises before and after every write to memory, by any process. */
  revision(): number {
    const sql = "SELECT seq FROM sqlite_sequence WHERE name = 'changes'";
    return this.store.get<{ seq: number }>(sql)?.seq ?? 0;
  }

  /** Whether a memory that was asked for at `revision` has changed since, or waits to be forgotten. */
  isStale(memory: Address, revision: number): boolean {
    return this.#waitingFor(memory, "forget").length > 0 || this.store.get(
          "SELECT 1 FROM changes WHERE category = ? AND key = ? AND workspace = ? AND revision > ?",
          ...columnsOf(memory),
          revision,
        ) !== undefined;
  }

  #noteChange(job: Job): void {
    if (job.kind === "receipt") return;
    this.store.run(
      "INSERT OR REPLACE INTO changes (category, key, workspace, at) VALUES (?, ?, ?, ?)",
      ...columnsOf(job),
      Date.now(),
    );
  }

  #waitingFor(address: Address, kind: Job["kind"]): Entry[] {
    const condition = "category = ? AND key = ? AND workspace = ? AND kind = ?";
    return this.#entries(condition, ...columnsOf(address), kind);
  }

  #entries(condition: string, ...values: string[]): Entry[] {
    return this.store.all<{ id: number; job: string }>(
      `SELECT id, job FROM outbox WHERE outcome IS NULL AND vault = ? AND ${condition}`,
      this.vault,
      ...values,
    ).map(({ id, job }) => ({ id, job: JSON.parse(job) }));
  }

  #count(condition: string): number {
    const sql = `SELECT count(*) AS count FROM outbox WHERE outcome IS NULL AND ${condition}`;
    return this.store.get<{ count: number }>(sql, this.vault)!.count;
  }
}

function columnsOf({ category, key, workspace }: Address): string[] {
  return [category, key, workspace];
}
