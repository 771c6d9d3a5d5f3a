/** The few calls into Linux's C library that confinement needs. */

const { symbols } = Deno.dlopen("libc.so.6", {
  // Both are variadic, which on x64 and arm64 Linux passes integers as a fixed list would.
  syscall: { parameters: ["i64", "u64", "u64", "u64", "u64"], result: "i64" },
  prctl: { parameters: ["i32", "u64", "u64", "u64", "u64"], result: "i32" },
  open: { parameters: ["buffer", "i32"], result: "i32" },
  close: { parameters: ["i32"], result: "i32" },
  getrlimit: { parameters: ["i32", "buffer"], result: "i32" },
  setrlimit: { parameters: ["i32", "buffer"], result: "i32" },
  execv: { parameters: ["buffer", "buffer"], result: "i32" },
  __errno_location: { parameters: [], result: "pointer" },
});

export const libc = symbols;

type Word = number | bigint | ArrayBufferView<ArrayBuffer>;

// C sees only addresses, so nothing else would keep these buffers from being collected.
const retained: unknown[] = [];

/** A number as it is, or the address of a buffer. */
export function word(value: Word = 0): bigint {
  if (typeof value !== "object") return BigInt(value);
  retained.push(value);
  return Deno.UnsafePointer.value(Deno.UnsafePointer.of(value));
}

export function cString(text: string): Uint8Array<ArrayBuffer> {
  return new TextEncoder().encode(`${text}\0`);
}

export function syscall(number: number, ...[a, b, c, d]: Word[]): number {
  return Number(libc.syscall(BigInt(number), word(a), word(b), word(c), word(d)));
}

export function prctl(option: number, ...[a, b]: Word[]): number {
  return libc.prctl(option, word(a), word(b), 0n, 0n);
}

/** Returns a call's result, or throws when it reports failure. */
export function checked(action: string, result: number): number {
  if (result >= 0) return result;
  const errno = new Deno.UnsafePointerView(libc.__errno_location()!).getInt32();
  throw new Error(`${action} failed with errno ${errno}`);
}
