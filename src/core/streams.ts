/** All of a stream, or undefined as soon as it passes `maxMib`. */
export async function readAtMost(
  source: AsyncIterable<Uint8Array> | null,
  maxMib: number,
): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of source ?? []) {
    size += chunk.length;
    if (size > maxMib * 1024 * 1024) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
