/** Room for the line that says how much was left out. */
const MARKER_BYTES = 48;

/** Keeps the head and the tail of a stream, in a fixed amount of memory. */
export class CappedOutput {
  #head: Uint8Array[] = [];
  #tail: Uint8Array[] = [];
  #tailBytes = 0;
  #totalBytes = 0;

  constructor(private readonly limit: number) {}

  get truncated(): boolean {
    return this.#totalBytes > this.limit;
  }

  add(chunk: Uint8Array): void {
    if (this.#totalBytes < this.limit) this.#head.push(chunk);
    this.#totalBytes += chunk.length;
    this.#tail.push(chunk);
    this.#tailBytes += chunk.length;
    if (this.#tailBytes > 2 * this.limit) {
      this.#tail = [Buffer.concat(this.#tail).subarray(-this.limit)];
      this.#tailBytes = this.limit;
    }
  }

  /** The kept text. From valid UTF-8 it is at most `limit` bytes, with no character split. */
  text(): string {
    const head = Buffer.concat(this.#head);
    if (!this.truncated) return head.toString();

    const tail = Buffer.concat(this.#tail);
    const share = Math.floor((this.limit - MARKER_BYTES) / 2);
    const headEnd = characterBoundary(head, share, -1);
    const tailStart = characterBoundary(tail, tail.length - share, 1);
    const omitted = this.#totalBytes - headEnd - (tail.length - tailStart);
    return `${head.subarray(0, headEnd)}\n[${omitted} bytes omitted]\n${tail.subarray(tailStart)}`;
  }
}

/** Steps from `index` past any UTF-8 continuation bytes, of which a character has three at most. */
function characterBoundary(bytes: Uint8Array, index: number, step: 1 | -1): number {
  for (let steps = 0; steps < 3 && (bytes[index]! & 0xc0) === 0x80; steps++) index += step;
  return index;
}
