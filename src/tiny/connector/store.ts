/** The connector's SQLite file: one for each profile, relay and key. */
import { statePath, Store } from "../../core/store.ts";
import type { Relay } from "../relay/relay.ts";
import { hashedName } from "./shared_files.ts";

const MIGRATIONS = [`
  -- A scope is a room, or * for all. Nothing older than its floor is ever run.
  CREATE TABLE cursors (scope TEXT PRIMARY KEY, floor INTEGER NOT NULL, newest INTEGER NOT NULL);
  CREATE TABLE seen (
    id TEXT PRIMARY KEY, scope TEXT NOT NULL, created_at INTEGER NOT NULL
  ) WITHOUT ROWID;
  CREATE INDEX seen_by_age ON seen (scope, created_at);

  -- A row stays until its turn has finished. "gateway" is the run of Hermes that has it now.
  CREATE TABLE inbox (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, event TEXT NOT NULL, kind INTEGER NOT NULL,
    lane TEXT NOT NULL, is_head INTEGER NOT NULL, is_urgent INTEGER NOT NULL, gateway TEXT,
    is_answered INTEGER NOT NULL DEFAULT 0, due_at INTEGER NOT NULL DEFAULT 0,
    refusals INTEGER NOT NULL DEFAULT 0, crashes INTEGER NOT NULL DEFAULT 0
  );
  CREATE INDEX inbox_lanes ON inbox (lane, seq);
  CREATE INDEX inbox_ready ON inbox (is_urgent DESC, seq) WHERE is_head AND gateway IS NULL;
  CREATE INDEX inbox_running ON inbox (gateway) WHERE gateway IS NOT NULL;
  CREATE INDEX inbox_tasks ON inbox (seq) WHERE kind = 43001;

  -- Signed events that the relay has not taken yet. A row replaces one with the same "topic".
  CREATE TABLE outbox (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, event TEXT NOT NULL, room TEXT NOT NULL,
    created_at INTEGER NOT NULL, is_essential INTEGER NOT NULL, topic TEXT UNIQUE,
    attempts INTEGER NOT NULL DEFAULT 0
  );

  -- The agent's recent messages. "call" lets the adapter repeat a request without posting twice.
  CREATE TABLE posts (
    seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, event TEXT NOT NULL, role TEXT NOT NULL,
    call TEXT UNIQUE, edited_at INTEGER NOT NULL DEFAULT 0
  );

  CREATE TABLE cards (
    ref TEXT PRIMARY KEY, id TEXT NOT NULL UNIQUE, card TEXT NOT NULL, gateway TEXT NOT NULL,
    turn TEXT, interaction TEXT NOT NULL, expires_at INTEGER NOT NULL,
    is_open INTEGER NOT NULL DEFAULT 1, answer TEXT
  );
  CREATE INDEX cards_by_turn ON cards (turn);

  -- Accepted tasks that have no ending yet, with what their turns have posted.
  CREATE TABLE tasks (id TEXT PRIMARY KEY, posted TEXT NOT NULL);
`];

export function openStore(hermesHome: string, { base, identity }: Relay): Store {
  return new Store(
    statePath(hermesHome, `tiny-${hashedName(base, identity.pubkey)}.db`),
    MIGRATIONS,
  );
}
