import assert from "node:assert/strict";
import { redact } from "../../src/core/redact.ts";

Deno.test("credentials are redacted, and ordinary text is not", () => {
  const filler = "a1B2".repeat(6);
  const cases = [
    [`Your key:al_live_${filler}.`, "Your key:[redacted]."],
    [`use sk-${filler} or ghp_${filler}`, "use [redacted] or [redacted]"],
    [`Authorization: Bearer ${filler}`, "Authorization: Bearer [redacted]"],
    [`DB_PASSWORD="${filler}"`, 'DB_PASSWORD="[redacted]"'],
    ["postgres://me:hunter2@db/x", "postgres://me:[redacted]@db/x"],
    ["it is known-$&-value here", "it is [redacted] here"],
  ];
  for (const [text, expected] of cases) {
    assert.equal(redact(text, ["known-$&-value", "is"]), expected);
  }
  const plain =
    "The token bucket holds 60 requests; see task-management-guidelines at https://a.test:8080/x.";
  assert.equal(redact(plain), plain);
});
