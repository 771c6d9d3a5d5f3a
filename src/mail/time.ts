import { deadline, unlessAborted } from "../core/deadline.ts";

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** AgentLair's daily counters turn over at 00:00 UTC. */
export function nextMidnight(): number {
  return (Math.floor(Date.now() / DAY_MS) + 1) * DAY_MS;
}

export function isoTime(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, "Z");
}

/** Whether `work` finished within `ms`. It carries on either way. */
export async function finishesWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  return await unlessAborted(work.then(() => true), deadline(Math.max(0, ms))) ?? false;
}
