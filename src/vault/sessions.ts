/** The sessions that this process serves. Each start or switch begins a new generation. */
import { deadline, unlessAborted } from "../core/deadline.ts";
import type { Settings } from "../core/settings.ts";
import { ledgerSettled } from "./ledger.ts";
import { type BuiltinWrite, mirrorWrite, trackEntries } from "./mirror.ts";
import { distillAbandoned, releaseNotes } from "./notes.ts";
import { Session } from "./session.ts";
import { openVault } from "./vault.ts";

const MAX_SESSIONS = 1000;
const LAST_SEND_MS = 8000;

export interface Place {
  /** Without one, the session lasts for one call. */
  id?: string;
  cwd: string;
}

const sessions = new Map<string, Session>();

/** The running session of that id, else a new one. Throws when settings or the bank are faulty. */
export function openSession(settings: Settings, { id, cwd }: Place): Session {
  const vault = openVault(settings);
  if (id === undefined) return new Session(vault, "", cwd);
  const running = sessions.get(id);
  if (running?.vault === vault) return running;

  // A host need not say when a session is over, so the oldest makes room.
  retire(running || sessions.size < MAX_SESSIONS ? id : sessions.keys().next().value!);
  const session = new Session(vault, id, cwd);
  sessions.set(id, session);
  return session;
}

/** Begins a new generation, and takes up what earlier processes left undone. */
export function startSession(settings: Settings, place: Required<Place>): Session {
  retire(place.id);
  const session = openSession(settings, place);
  distillAbandoned(session.vault);
  session.vault.drain();
  return session;
}

/** The mirror belongs to no bank, so these two work even where a session cannot be opened. */
export function trackBuiltin(settings: Settings, target: string, entries: string[]): void {
  trackEntries(openVault(settings), target, entries);
}

export function mirrorBuiltin(settings: Settings, sessionId: string, write: BuiltinWrite): void {
  const vault = openVault(settings);
  mirrorWrite(vault, write);
  for (const text of [write.added, write.removed]) {
    if (text) sessions.get(sessionId)?.keepFromNotes(text);
  }
  vault.memories.drain();
}

/** Ends a generation. With `wait`, its last writes get a few seconds to arrive. */
export async function endSession(id: string, { wait }: { wait: boolean }): Promise<void> {
  const session = retire(id);
  if (session && wait) await unlessAborted(session.vault.drain(), deadline(LAST_SEND_MS));
}

/** For a process whose host has gone without ending its sessions. */
export async function closeSessions(): Promise<void> {
  const ending = [...sessions.keys()].map((id) => endSession(id, { wait: true }));
  releaseNotes();
  await Promise.all([...ending, ledgerSettled()]);
}

function retire(id: string): Session | undefined {
  const session = sessions.get(id);
  sessions.delete(id);
  session?.close();
  session?.distill();
  return session;
}
