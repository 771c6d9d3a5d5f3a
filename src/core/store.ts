/** A feature's SQLite file. It is never reset: a fault is reported, and the file is left alone. */
import { dirname, join } from "node:path";
import { DatabaseSync, type SQLInputValue, type StatementSync } from "node:sqlite";
import { messageOf, UserError } from "./errors.ts";

const BUSY_TIMEOUT_MS = 5000;

const FOLDER_FIX = "Check the permissions and free space of its folder.";

/** Advice by SQLite's own words, since Deno does not always pass on the result code. */
const FIXES: [RegExp, string][] = [
  [/database is locked/, "Another process is holding it; try again."],
  [/disk is full|disk I\/O error/, "Free some disk space; what was stored before is intact."],
  [/is malformed|not a database/, "Restore it from a backup, or move it away to start empty."],
  [/unable to open|readonly database/, FOLDER_FIX],
];

export function statePath(hermesHome: string, name: string): string {
  return join(hermesHome, "state", "satchel", name);
}

export class Store {
  readonly #database: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();

  /** Opens or creates the file, and runs the `migrations` (SQL, append-only) that it has not had. */
  constructor(readonly path: string, migrations: string[]) {
    try {
      Deno.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      // Made here for its mode, which the log files inherit. An existing file is not opened, since
      // closing any descriptor of it would drop the locks of this process's other connections.
      Deno.openSync(path, { write: true, createNew: true, mode: 0o600 }).close();
    } catch (cause) {
      if (!(cause instanceof Deno.errors.AlreadyExists)) throw this.#fault(cause, FOLDER_FIX);
    }
    this.#database = this.#explaining(() => new DatabaseSync(path));
    try {
      this.#prepareFile(migrations);
    } catch (error) {
      this.#database.close();
      throw error;
    }
  }

  /** Runs a statement, and returns how many rows it changed. */
  run(sql: string, ...values: SQLInputValue[]): number {
    return this.#explaining(() => Number(this.#statement(sql).run(...values).changes));
  }

  all<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    return this.#explaining(() => this.#statement(sql).all(...values) as Row[]);
  }

  get<Row>(sql: string, ...values: SQLInputValue[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  /** Runs synchronous `work` under the write lock: all of it is stored, or none. Calls may nest. */
  transaction<Result>(work: () => Result): Result {
    if (this.#database.isTransaction) return work();
    this.#exec("BEGIN IMMEDIATE");
    try {
      const result = work();
      this.#exec("COMMIT");
      return result;
    } finally {
      if (this.#database.isTransaction) this.#exec("ROLLBACK");
    }
  }

  [Symbol.dispose](): void {
    if (this.#database.isOpen) this.#database.close();
  }

  #prepareFile(migrations: string[]): void {
    this.#exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}; PRAGMA synchronous = FULL`);
    this.#useWriteAheadLog();
    const version = () => this.get<{ user_version: number }>("PRAGMA user_version")!.user_version;
    if (version() === migrations.length) return;
    this.transaction(() => {
      if (version() > migrations.length) {
        throw new UserError(`${this.path} was written by a newer Satchel. Upgrade this one.`);
      }
      for (const sql of migrations.slice(version())) this.#exec(sql);
      this.#exec(`PRAGMA user_version = ${migrations.length}`);
    });
  }

  /** SQLite does not wait for the lock that this switch takes, so first openers must retry. */
  #useWriteAheadLog(): void {
    for (const deadline = Date.now() + BUSY_TIMEOUT_MS;;) {
      try {
        return this.#exec("PRAGMA journal_mode = WAL");
      } catch (error) {
        if (!messageOf(error).includes("is locked") || Date.now() > deadline) throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10);
      }
    }
  }

  #exec(sql: string): void {
    this.#explaining(() => this.#database.exec(sql));
  }

  #statement(sql: string): StatementSync {
    return this.#statements.getOrInsertComputed(sql, () => this.#database.prepare(sql));
  }

  #explaining<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      const fix = FIXES.find(([words]) => words.test(messageOf(error)))?.[1];
      throw fix ? this.#fault(error, fix) : error;
    }
  }

  #fault(cause: unknown, fix: string): UserError {
    return new UserError(`Cannot use ${this.path}: ${messageOf(cause)}. ${fix}`, { cause });
  }
}
