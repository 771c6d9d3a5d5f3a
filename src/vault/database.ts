import { statePath, Store } from "../core/store.ts";

const DAY_MS = 86_400_000;

const MIGRATIONS = [`
  -- What waits to be sent. A settled row stays until its outcome has been read.
  CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    vault TEXT NOT NULL,
    lane TEXT NOT NULL,
    kind TEXT NOT NULL,
    category TEXT,
    key TEXT,
    workspace TEXT,
    job TEXT NOT NULL,
    crashes INTEGER NOT NULL DEFAULT 0,
    outcome TEXT,
    at INTEGER NOT NULL
  );
  CREATE INDEX outbox_waiting ON outbox (vault, lane, id) WHERE outcome IS NULL;
  CREATE INDEX outbox_address ON outbox (category, key) WHERE outcome IS NULL;
  CREATE INDEX outbox_settled ON outbox (at) WHERE outcome IS NOT NULL;

  -- When each memory last changed, so that every process can tell a stale read.
  CREATE TABLE changes (
    revision INTEGER PRIMARY KEY AUTOINCREMENT,
    category TEXT NOT NULL,
    key TEXT NOT NULL,
    workspace TEXT NOT NULL,
    at INTEGER NOT NULL,
    UNIQUE (category, key, workspace)
  );
  CREATE INDEX changes_age ON changes (at);

  -- Writes that the Vault may hold for review, and then shows to no reader.
  CREATE TABLE proposals (
    vault TEXT NOT NULL,
    category TEXT NOT NULL,
    key TEXT NOT NULL,
    workspace TEXT NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (vault, category, key, workspace)
  );
  CREATE INDEX proposals_age ON proposals (at);

  -- Sentences that may be distilled. Once one has been judged, only its digest is kept.
  CREATE TABLE notes (
    vault TEXT NOT NULL,
    workspace TEXT NOT NULL,
    digest TEXT NOT NULL,
    session TEXT NOT NULL,
    owner TEXT NOT NULL,
    text TEXT,
    score INTEGER NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (vault, workspace, digest)
  );
  CREATE INDEX notes_open ON notes (vault, session) WHERE text IS NOT NULL;
  CREATE INDEX notes_judged ON notes (at) WHERE text IS NULL;

  -- The entries of MEMORY.md and USER.md, and the key of each one's copy.
  CREATE TABLE mirror (
    target TEXT NOT NULL,
    digest TEXT NOT NULL,
    key TEXT NOT NULL,
    text TEXT NOT NULL,
    PRIMARY KEY (target, digest)
  );
`];

/** How many days each kind of row is kept. Nothing that still waits is ever pruned. */
const RETENTION: [rows: string, days: number][] = [
  ["outbox WHERE outcome IS NOT NULL AND", 30],
  ["changes WHERE", 1],
  ["proposals WHERE", 365],
  ["notes WHERE text IS NULL AND", 180],
];

export function openDatabase(hermesHome: string): Store {
  return new Store(statePath(hermesHome, "vault.db"), MIGRATIONS);
}

export function prune(store: Store): void {
  store.transaction(() => {
    for (const [rows, days] of RETENTION) {
      store.run(`DELETE FROM ${rows} at < ?`, Date.now() - days * DAY_MS);
    }
  });
}
