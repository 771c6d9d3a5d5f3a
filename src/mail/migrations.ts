/** The format of mail.db. Append only. `mailbox` is our own address; times are in milliseconds. */
export const MIGRATIONS = [`
  CREATE TABLE meters (
    mailbox TEXT PRIMARY KEY,
    day_ends_at INTEGER NOT NULL DEFAULT 0,
    requests INTEGER NOT NULL DEFAULT 0,
    checked_at INTEGER NOT NULL DEFAULT 0,
    check_after INTEGER NOT NULL DEFAULT 0,
    send_after INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    slow INTEGER NOT NULL DEFAULT 0,
    problem TEXT
  );

  CREATE TABLE turns (
    id TEXT PRIMARY KEY,
    session TEXT NOT NULL,
    gets_mail INTEGER NOT NULL,
    started_at INTEGER NOT NULL
  );

  CREATE TABLE inbox (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    mailbox TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    message_id TEXT NOT NULL,
    bare_id TEXT NOT NULL,
    thread TEXT NOT NULL,
    sender TEXT NOT NULL,
    sender_address TEXT NOT NULL,
    sender_domain TEXT NOT NULL,
    subject TEXT NOT NULL,
    received_at INTEGER NOT NULL,
    noted_at INTEGER NOT NULL,
    content TEXT NOT NULL,
    failures INTEGER NOT NULL DEFAULT 0,
    follows_gap INTEGER NOT NULL DEFAULT 0,
    opened INTEGER NOT NULL DEFAULT 0,
    settled INTEGER NOT NULL,
    turn TEXT,
    body TEXT NOT NULL,
    UNIQUE (mailbox, fingerprint)
  );
  CREATE INDEX inbox_by_time ON inbox (mailbox, received_at);
  CREATE INDEX inbox_by_id ON inbox (mailbox, bare_id, received_at);
  CREATE INDEX inbox_by_age ON inbox (noted_at);
  CREATE INDEX inbox_by_turn ON inbox (turn) WHERE turn IS NOT NULL;
  CREATE INDEX inbox_waiting ON inbox
    (mailbox, settled, turn, received_at, number, sender_address, sender_domain) WHERE settled = 0;
  CREATE INDEX inbox_pending ON inbox (mailbox, content, settled) WHERE content = 'pending';

  CREATE TABLE outbox (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    mailbox TEXT NOT NULL,
    client_id TEXT NOT NULL,
    recipients TEXT NOT NULL,
    subject TEXT NOT NULL,
    in_reply_to TEXT,
    thread TEXT,
    topic TEXT NOT NULL,
    status TEXT NOT NULL,
    turn TEXT,
    created_at INTEGER NOT NULL,
    due_at INTEGER NOT NULL DEFAULT 0,
    expires_at INTEGER,
    failures INTEGER NOT NULL DEFAULT 0,
    maybe_sent INTEGER NOT NULL DEFAULT 0,
    reported INTEGER NOT NULL DEFAULT 0,
    server_id TEXT,
    sent_at TEXT,
    detail TEXT,
    text TEXT NOT NULL
  );
  CREATE INDEX outbox_by_status ON outbox (mailbox, status, due_at);
  CREATE INDEX outbox_by_topic ON outbox (topic, created_at);
  CREATE INDEX outbox_by_thread ON outbox (thread, created_at);
  CREATE INDEX outbox_by_parent ON outbox (in_reply_to);
  CREATE INDEX outbox_by_age ON outbox (created_at);
  CREATE INDEX outbox_by_turn ON outbox (turn) WHERE turn IS NOT NULL;
`];
