import { readdirSync } from "node:fs";

/** Does its own set-up and returns the milliseconds that count. */
export type Trial = (round: number) => Promise<number>;

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** Runs both sides in each round, taking turns to go first, and prints the median paired ratio. */
export async function compare(
  title: string,
  { ours, theirs, target, rounds = 25 }: {
    ours: Trial;
    theirs: Trial;
    target: number;
    rounds?: number;
  },
): Promise<void> {
  const pairs = [];
  for (let round = -2; round < rounds; round++) {
    const pair = [0, 0];
    for (const side of round % 2 ? [0, 1] : [1, 0]) {
      pair[side] = await [ours, theirs][side](round + 2);
    }
    if (round >= 0) pairs.push(pair);
  }
  const ratio = median(pairs.map(([a, b]) => a / b));
  const [a, b] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])).toPrecision(3));
  printRow(
    title,
    `${ratio.toFixed(2)}x (${Number(a)} ms beside ${Number(b)} ms)`,
    `${target}x`,
    ratio <= target,
  );
}

export function printRow(title: string, figure: string, target: string, holds: boolean): void {
  console.log(`${holds ? "ok    " : "MISSED"} ${title}: ${figure}; target at most ${target}`);
}

/** A field of /proc/<pid>/status, in MiB. */
export function memoryOf(pid: number, field = "VmRSS"): number {
  const status = Deno.readTextFileSync(`/proc/${pid}/status`);
  return Math.round(Number(new RegExp(`^${field}:\\s*(\\d+)`, "m").exec(status)[1]) / 102.4) / 10;
}

/** The size of a machine's stored state, and the descriptors that `pid` holds. */
export function describeStore({ hermesHome }: { hermesHome: string }, pid = Deno.pid): string {
  const folder = `${hermesHome}/state/satchel`;
  const bytes = readdirSync(folder, { recursive: true })
    .reduce((sum, name) => sum + Deno.statSync(`${folder}/${name}`).size, 0);
  const descriptors = readdirSync(`/proc/${pid}/fd`).length;
  return `${(bytes / 2 ** 20).toFixed(1)} MiB stored, ${
    memoryOf(pid)
  } MiB resident, ${descriptors} descriptors`;
}
