/**
 * Processes that have started under a grant and wait for a script. Each is used once, so a run is as
 * isolated as a cold one and only the wait is gone.
 */
import { statIfPresent } from "../core/paths.ts";
import { ConfinedProcess, type ProcessOptions, type Program } from "./confined_process.ts";

const MAX_SPARES = 2;
const IDLE_MS = 120_000;

interface Spare {
  process: ConfinedProcess;
  expiry: ReturnType<typeof setTimeout>;
}

/** Oldest first. */
const spares = new Map<string, Spare>();

/** All that a process is bound to once it has started. A spare serves only an equal key. */
export function spareKey(program: Program, { grant, cwd, limits }: ProcessOptions): string {
  const { read, write, readOnly, aliases, hosts, workspace } = grant;
  return JSON.stringify([
    [cwd, read, write, readOnly, [...aliases], hosts, workspace],
    [limits.memory_mb, limits.output_kb, limits.file_mb, program.isolates],
    // The kernel's rules hold files, not names, and Deno has already read its package.json.
    [cwd, ...read, ...write].map((path) => statIfPresent(path)?.ino),
    program.ownFiles.map((path) => [path, statIfPresent(path)?.ctime]),
  ]);
}

export function takeSpare(key: string): ConfinedProcess | undefined {
  const spare = spares.get(key);
  if (!spare?.process.isRunning) return discard(key);
  clearTimeout(spare.expiry);
  spares.delete(key);
  return spare.process;
}

/** Starts a spare for the next call like this one, once this one's result has gone out. */
export function prepareSpare(key: string, program: Program, options: ProcessOptions): void {
  setTimeout(async () => {
    if (spares.has(key)) return;
    // If it cannot start, the next call starts cold and reports why.
    const process = await ConfinedProcess.start(program, options).catch(() => undefined);
    if (!process) return;
    discard(key);
    spares.set(key, { process, expiry: setTimeout(discard, IDLE_MS, key) });
    [...spares.keys()].slice(0, -MAX_SPARES).forEach(discard);
  });
}

function discard(key: string): undefined {
  clearTimeout(spares.get(key)?.expiry);
  spares.get(key)?.process.discard();
  spares.delete(key);
}
