export interface Backoff {
  firstMs: number;
  longestMs: number;
}

/** The wait after `failures` failures in a row: the first wait, doubling up to the longest. */
export function backoffMs(failures: number, { firstMs, longestMs }: Backoff): number {
  return Math.min(longestMs, firstMs * 2 ** Math.max(0, failures - 1));
}
