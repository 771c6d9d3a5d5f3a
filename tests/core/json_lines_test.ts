import assert from "node:assert/strict";
import * as fc from "fast-check";
import { OVERSIZED, readLines } from "../../src/core/json_lines.ts";
import { chunked, SEEDED } from "../support/properties.ts";

Deno.test("lines come out whole however they are cut, and a long one costs only itself", async () => {
  const line = fc.string({ unit: "grapheme", maxLength: 30 }).map((text) => JSON.stringify(text));
  const texts = fc.array(line, { minLength: 1 }).map((lines) => lines.join("\n"));
  const property = fc.asyncProperty(chunked(texts), async ({ text, chunks }) => {
    const expected = text.split("\n").map((line) =>
      Buffer.byteLength(line) > 30 ? OVERSIZED : line
    );
    assert.deepEqual(await Array.fromAsync(readLines(ReadableStream.from(chunks), 30)), expected);
  });
  await fc.assert(property, SEEDED);
});
