/**
 * Distillation. Candidate sentences are stored turn by turn, and the best become memories when the
 * session ends. Each is judged once, so a second ending adds nothing and a crash loses nothing.
 */
import { sha256 } from "../core/digest.ts";
import { removeIfPresent } from "../core/files.ts";
import { tryLease } from "../core/lease.ts";
import { statePath } from "../core/store.ts";
import { type Message, repeatsAnyOf, sentencesIn } from "./sentences.ts";
import type { Vault } from "./vault.ts";

const FEWEST_KEPT = 5;
const MOST_KEPT = 20;

/** Names this process in the store. It holds a lease of that name for as long as it lives. */
const OWNER = crypto.randomUUID();
const ownLeases = new Map<string, Deno.FsFile | undefined>();

interface Note {
  workspace: string;
  digest: string;
  text: string;
}

export interface Conversation {
  session: string;
  workspace: string;
  /** What the session has read from memory or written to it, which must not be stored again. */
  known: Iterable<string>;
}

export function collectNotes(vault: Vault, conversation: Conversation, messages: Message[]): void {
  const { session, workspace } = conversation;
  const isKnown = repeatsAnyOf([...conversation.known]);
  const sentences = messages.flatMap(({ role, text }) =>
    sentencesIn({ role, text: vault.withoutSecrets(text) })
  );
  if (sentences.length === 0) return;
  ownLeases.getOrInsertComputed(leasePath(vault, OWNER), tryLease);
  vault.store.transaction(() => {
    for (const { text, score } of sentences) {
      vault.store.run(
        "INSERT OR IGNORE INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        ...[vault.address, workspace, sha256(text), session, OWNER],
        isKnown(text) ? null : text,
        score,
        Date.now(),
      );
    }
  });
}

/** Keeps a fact that was just remembered or forgotten from coming back as a note. */
export function discardNotesLike(vault: Vault, workspace: string, known: string): void {
  const isKnown = repeatsAnyOf([known]);
  vault.store.transaction(() => {
    for (const note of openNotes(vault, "workspace", workspace)) {
      if (isKnown(note.text)) markJudged(vault, note);
    }
  });
}

/** Drops a session's candidates unjudged, so that those which are still said can return. */
export function dropNotes({ store, address }: Vault, session: string): void {
  store.run(
    "DELETE FROM notes WHERE text IS NOT NULL AND vault = ? AND session = ?",
    address,
    session,
  );
}

/** Moves the best of a session's candidates to the outbox. */
export function distill(vault: Vault, session: string): void {
  vault.store.transaction(() => {
    const notes = openNotes(vault, "session", session);
    const most = Math.min(MOST_KEPT, Math.max(FEWEST_KEPT, Math.ceil(notes.length / 10)));
    const kept: string[] = [];
    for (const note of notes) {
      markJudged(vault, note);
      if (kept.length === most || repeatsAnyOf(kept)(note.text)) continue;
      kept.push(note.text);
      vault.outbox.add({
        kind: "remember",
        category: "capture",
        key: `note-${note.digest.slice(0, 12)}`,
        workspace: note.workspace,
        body: { summary: note.text, source: "hermes-session" },
        tags: ["hermes", "session-capture"],
      });
    }
  });
}

/** Distills the sessions of processes that died before they could. */
export function distillAbandoned(vault: Vault): void {
  const open = vault.store.all<{ session: string; owner: string }>(
    "SELECT DISTINCT session, owner FROM notes WHERE text IS NOT NULL AND vault = ? AND owner != ?",
    vault.address,
    OWNER,
  );
  for (const { session, owner } of open) {
    using lease = tryLease(leasePath(vault, owner));
    if (!lease) continue;
    distill(vault, session);
    removeIfPresent(leasePath(vault, owner));
  }
}

/** For a process that is about to end. */
export function releaseNotes(): void {
  for (const [path, lease] of ownLeases) {
    removeIfPresent(path);
    lease?.close();
  }
  ownLeases.clear();
}

/** Best first. Of two that score alike, the later one may correct the earlier. */
function openNotes(vault: Vault, column: "session" | "workspace", value: string): Note[] {
  return vault.store.all<Note>(
    `SELECT workspace, digest, text FROM notes INDEXED BY notes_open
     WHERE text IS NOT NULL AND vault = ? AND ${column} = ? ORDER BY score DESC, rowid DESC`,
    vault.address,
    value,
  );
}

function markJudged({ store, address }: Vault, { workspace, digest }: Note): void {
  const sql = "UPDATE notes SET text = NULL WHERE vault = ? AND workspace = ? AND digest = ?";
  store.run(sql, address, workspace, digest);
}

function leasePath({ settings }: Vault, owner: string): string {
  return statePath(settings.hermesHome, `vault-sessions/${owner}.lock`);
}
