import * as fc from "fast-check";

/** The same cases on every run. SATCHEL_FUZZ_RUNS asks for more of them. */
export const SEEDED = {
  seed: 20_261_225,
  numRuns: Number(Deno.env.get("SATCHEL_FUZZ_RUNS") ?? 300),
};

/** A text, and its UTF-8 bytes cut at arbitrary places. */
export function chunked(texts: fc.Arbitrary<string>) {
  return fc.tuple(texts, fc.array(fc.nat(200), { maxLength: 30 })).map(([text, sizes]) => {
    const bytes = Buffer.from(text);
    let at = 0;
    const chunks = sizes.map((size) => bytes.subarray(at, at += size));
    return { text, chunks: [...chunks, bytes.subarray(at)] };
  });
}
