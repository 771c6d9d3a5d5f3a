/** Shares out a grant's events per minute, so that the least important are the first to wait. */

export type Priority = "essential" | "minor" | "typing";

/** The relay's minute, and a margin for the time in flight. */
const WINDOW_MS = 61_000;

/** After a refusal, someone else is using the grant too, and our own count cannot be trusted. */
const HOLD_MS = { essential: 2000, minor: 30_000, typing: WINDOW_MS };

export class Pacer {
  /** Events per minute. A key that no grant binds has no limit. */
  rate = Infinity;
  #sent: number[] = [];
  #refusedAt = -Infinity;

  allows(priority: Priority, now = Date.now()): boolean {
    while (this.#sent[0]! <= now - WINDOW_MS) this.#sent.shift();
    return now >= this.#refusedAt + HOLD_MS[priority] && this.#sent.length < this.#share(priority);
  }

  spend(now = Date.now()): void {
    this.#sent.push(now);
  }

  /** Whether the relay's `reason` is the rate limit. If so, the pace adapts to it. */
  learnFrom(reason: string, now = Date.now()): boolean {
    const rate = /more than (\d+) events per minute/.exec(reason)?.[1];
    if (rate === undefined) return false;
    this.rate = Math.max(1, Number(rate));
    this.#refusedAt = now;
    // The relay does not count what it refuses.
    this.#sent.pop();
    return true;
  }

  #share(priority: Priority): number {
    if (priority === "essential") return this.rate;
    if (priority === "typing") return Math.floor(this.rate / 3);
    // At least a reply and a task's ending are kept back.
    return Math.max(1, Math.min(Math.floor(this.rate * 0.75), this.rate - 2));
  }
}
