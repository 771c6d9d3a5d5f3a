const NEWLINE = 0x0a;

/** Stands in for a line that was over the limit, and was skipped without being held in memory. */
export const OVERSIZED: unique symbol = Symbol("oversized line");

/** Splits a byte stream into UTF-8 lines. The last one needs no newline. */
export async function* readLines(
  source: AsyncIterable<Uint8Array>,
  maxBytes: number,
): AsyncGenerator<string | typeof OVERSIZED> {
  let parts: Uint8Array[] = [];
  let size = 0;
  const append = (part: Uint8Array) => {
    size += part.length;
    if (size <= maxBytes) parts.push(part);
    else parts = [];
  };
  const take = () => {
    const line = size <= maxBytes ? Buffer.concat(parts).toString() : OVERSIZED;
    parts = [];
    size = 0;
    return line;
  };

  for await (const chunk of source) {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) !== -1; start = end + 1) {
      append(chunk.subarray(start, end));
      yield take();
    }
    if (start < chunk.length) append(chunk.subarray(start));
  }
  if (size > 0) yield take();
}

/** Writes all of `data` before it returns, so that concurrent messages never interleave. */
export function writeAll(stream: { writeSync(bytes: Uint8Array): number }, data: Uint8Array): void {
  for (let written = 0; written < data.length;) written += stream.writeSync(data.subarray(written));
}

export function printJsonLine(message: unknown): void {
  writeAll(Deno.stdout, Buffer.from(`${JSON.stringify(message)}\n`));
}
