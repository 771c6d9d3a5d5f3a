import assert from "node:assert/strict";
import * as fc from "fast-check";
import { addressOf } from "../../src/mail/addresses.ts";
import { frame } from "../../src/mail/frame.ts";
import { clean, cleanLine } from "../../src/mail/text.ts";
import { API_KEY } from "../fakes/lair.ts";
import { SEEDED } from "../support/properties.ts";

const piece = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.constantFrom("\n", "\r", "\u2028", "\x1b[2J", "\u202e", "\ud83d", "\n".repeat(3000)),
  fc.constantFrom("[AgentLair] ", "<<<mail 0", "mail 0>>>", "Note: ", "long ".repeat(900)),
  fc.constantFrom(API_KEY, API_KEY.replace("_", "\u200b_")),
);
const hostile = fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(""));
const line = hostile.map((text) => cleanLine(text, API_KEY));
const mail = fc.record({
  number: fc.nat(),
  message_id: line,
  from: line,
  subject: line,
  received_at: fc.constant("2030-01-01T00:00:00Z"),
  notes: fc.constant([]),
  body: hostile.map((text) => clean(text, API_KEY)),
});

Deno.test("no mail can overflow the frame, imitate it, or block the mail behind it", async () => {
  const limit = fc.integer({ min: 2000, max: 10_000 });
  const property = fc.property(
    fc.array(mail, { minLength: 1, maxLength: 5 }),
    limit,
    (mails, max) => {
      const { text, mails: fitted } = frame({ mails, waiting: mails.length, notices: [] }, max);
      assert.ok(text.length <= max && fitted >= 1 && text.isWellFormed());
      assert.ok(!text.includes(API_KEY) && !/[^\P{Cc}\n\t]|[\u2028\u202e]/u.test(text));
      const tag = /tagged (\w+)/.exec(text)[1];
      const headers = ["Message-ID", "From", "Subject", "Received"].map((name) => `${name}: .*\n`);
      const block = `\n\n<<<mail ${tag}\n${headers.join("")}(Note: .*\n)?(\\|.*\n)+mail ${tag}>>>`;
      const rest = fitted < mails.length ? `\n\n.*: ${mails.length - fitted} messages?\\.` : "";
      assert.match(text, new RegExp(`^\\[AgentLair\\] .*(${block}){${fitted}}${rest}$`));
    },
  );
  await fc.assert(property, SEEDED);
});

Deno.test("no display name or comment changes whose address a header holds", async () => {
  const name = fc.oneof(fc.string(), fc.constantFrom("<boss@work.example>", "boss@work.example"));
  const property = fc.property(name, fc.emailAddress(), (name, address) => {
    assert.equal(addressOf(`${JSON.stringify(name)} <${address}>`), address);
    for (const header of [`${name} <${address}>`, `${address} (${name})`]) {
      assert.ok([address, undefined].includes(addressOf(header)), header);
    }
  });
  await fc.assert(property, SEEDED);
});

Deno.test("ordinary text in any script is left as it is", () => {
  for (const text of ["naïve café £5", "می‌خواهم", "👩‍👩‍👧 日本語", "a\n\tb"]) {
    assert.equal(clean(text, API_KEY), text);
  }
});
