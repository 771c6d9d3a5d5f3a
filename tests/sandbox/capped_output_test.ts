import assert from "node:assert/strict";
import * as fc from "fast-check";
import { CappedOutput } from "../../src/sandbox/capped_output.ts";
import { chunked, SEEDED } from "../support/properties.ts";

Deno.test("capped output is a head and a tail of the stream, however it arrives", async () => {
  const text = fc.string({ unit: "binary", maxLength: 400, size: "max" });
  const property = fc.property(chunked(text), fc.integer({ min: 64, max: 900 }), (input, limit) => {
    const output = new CappedOutput(limit);
    for (const chunk of input.chunks) output.add(chunk);
    const size = Buffer.byteLength(input.text);
    assert.equal(output.truncated, size > limit);
    if (!output.truncated) return assert.equal(output.text(), input.text);

    const [head, omitted, tail] = output.text().split(/\n\[(\d+) bytes omitted\]\n/);
    assert.ok(input.text.startsWith(head) && input.text.endsWith(tail));
    assert.equal(Buffer.byteLength(head + tail) + Number(omitted), size);
    assert.ok(Buffer.byteLength(output.text()) <= limit);
  });
  await fc.assert(property, SEEDED);
});
