/** Once this is imported, a deadline in this process passes when a test says so, and not by the clock. */

/** It only keeps a broken test from hanging. */
const BACKSTOP_MS = 120_000;

const realTimeout = AbortSignal.timeout;
const running = new Map<AbortController, number>();

AbortSignal.timeout = (ms) => {
  const deadline = new AbortController();
  running.set(deadline, ms);
  return AbortSignal.any([deadline.signal, realTimeout(BACKSTOP_MS)]);
};

/** Ends every running deadline of up to `ms`. */
export function passDeadlines(ms: number): void {
  for (const [deadline, length] of running) {
    if (length > ms) continue;
    running.delete(deadline);
    deadline.abort(new DOMException("Signal timed out.", "TimeoutError"));
  }
}
