import assert from "node:assert/strict";
import * as fc from "fast-check";
import { npubEncode } from "nostr-tools/nip19";
import { judgeAnswer } from "../../src/tiny/connector/card_answers.ts";
import { cardTags, formOf } from "../../src/tiny/connector/card_format.ts";
import { mentionedKeys } from "../../src/tiny/connector/mentions.ts";
import { resolveSettings } from "../../src/tiny/connector/settings.ts";
import { nowSeconds } from "../../src/tiny/event.ts";
import { eventually } from "../support/processes.ts";
import { SEEDED } from "../support/properties.ts";
import { answerCard, answerTags, optionsOf } from "./cards.ts";
import { Rooms } from "./connector_harness.ts";

const [AGENT, ALICE] = ["a".repeat(64), "b".repeat(64)];
const APPROVAL = {
  interaction: "approval",
  command: "echo '```'",
  description: "why",
  allow_session: true,
  allow_permanent: true,
  smart_denied: false,
};
const question = (choices, multiple = false) => ({
  interaction: "question",
  question: "?",
  choices,
  multiple,
});

function cardOf(prompt, seconds = 600) {
  const form = formOf(prompt);
  const tags = [["h", "build"], ...cardTags(form, ALICE, nowSeconds() + seconds)];
  return {
    form,
    event: { id: "c".repeat(64), kind: 9, pubkey: AGENT, created_at: nowSeconds() - 100, tags },
  };
}

function judge(card, content, changes = {}) {
  const tags = [["h", "build"], ...answerTags(card.event)];
  return judgeAnswer(card, { pubkey: ALICE, created_at: nowSeconds(), tags, content, ...changes });
}

Deno.test("a card offers what Hermes offers, and a command cannot leave its fence", () => {
  const options = (changes) => optionsOf(cardOf({ ...APPROVAL, ...changes }).event).join();
  assert.equal(options({ allow_permanent: false }), "once,session,deny");
  assert.equal(options({ allow_session: false }), "once,deny");
  assert.equal(options({ smart_denied: true }), "once,deny");
  assert.ok(formOf(APPROVAL).content.includes("````\necho '```'\n````"));
  assert.throws(() => formOf(question(Array(13).fill("a"))), /at most 12/);
  const long = cardOf(question(["語".repeat(100)]));
  assert.deepEqual(long.event.tags.slice(-2), [["option", "c0", "語".repeat(66)], [
    "freeform",
    "true",
  ]]);
  assert.equal(judge(long, "c0").value, "語".repeat(100));
});

Deno.test("each form of answer becomes what Hermes expects, and no other form counts", () => {
  const [single, multiple] = [false, true].map((many) => cardOf(question(["Red", "Blue"], many)));
  const table = [
    [cardOf(question([])), " any text", " any text"],
    [single, "c1", "Blue"],
    [single, '{"text":" Green: dark "}', "Green: dark"],
    [single, '{"choices":["c0"],"text":"matt"}', "Red\nmatt"],
    [multiple, '["c1","c0"]', '["Blue", "Red"]'],
    [multiple, '{"choices":["c0"],"text":"matt"}', '["Red"]\nmatt'],
    ...["c2", "Red", '["c0"]', '{"choices":["c0","c1"],"text":"x"}'].map((text) => [single, text]),
    ...['{"text":" "}', '{"text":"a","text":"b"}', '{"text":"a","b":1}'].map((
      text,
    ) => [single, text]),
    ...["c0", "[]", '["c0","c0"]', '["c0","c9"]'].map((text) => [multiple, text]),
    ...[" ", "x".repeat(8001)].map((text) => [cardOf(question([])), text]),
  ];
  for (const [card, content, value] of table) {
    assert.equal(judge(card, content).value, value, content);
  }
});

Deno.test("an approval takes only its own options, from its assignee, in time", async () => {
  const card = cardOf({ ...APPROVAL, smart_denied: true });
  const texts = fc.oneof(
    fc.string(),
    fc.json(),
    fc.constantFrom("once", "deny", "always", "Once", '{"text":"once"}'),
  );
  await fc.assert(
    fc.property(
      texts,
      (text) => judge(card, text).value === (["once", "deny"].includes(text) ? text : undefined),
    ),
    SEEDED,
  );
  assert.match(judge(card, "once", { pubkey: AGENT }).refusal, /someone else/);
  assert.match(
    judge(card, "once", { tags: [["h", "ops"], ...answerTags(card.event)] }).refusal,
    /tags/,
  );
  for (const gap of [-200, 200]) {
    assert.match(judge(card, "once", { created_at: nowSeconds() + gap }).refusal, /clock/);
  }
  assert.match(
    judge(cardOf(APPROVAL, -10), "once", { created_at: nowSeconds() - 50 }).refusal,
    /expired/,
  );
});

Deno.test("an answer outlives a connector, and a card does not outlive its gateway", async () => {
  await using t = new Rooms();
  const first = await t.connect();
  const request = { room: "build", assignee: t.alice.pubkey, seconds: 600, prompt: APPROVAL };
  assert.match(
    (await first.call("card", { ...request, call: "x", assignee: ALICE })).error,
    /allowed user/,
  );
  for (const call of ["one", "two"]) await first.result("card", { ...request, call });
  const two = await eventually("both cards", () => t.relay.events[1]);
  answerCard(t.relay, t.alice, t.relay.events[0], "once");
  await first.next((line) => line.event === "answer");
  await first.kill();

  const second = await t.connect();
  assert.deepEqual(await second.next((line) => line.event === "answer"), {
    id: 0,
    event: "answer",
    ref: "one",
    value: "once",
  });
  await second.kill();
  const third = await t.connect({ gateway: "another" });
  answerCard(t.relay, t.alice, two, "once");
  await t.relay.next({ "#e": [two.id] }, /no longer open/);
  assert.ok(!third.received.some((line) => line.event === "answer"));
});

Deno.test("only a whole key after @ is a mention", () => {
  const text = `@${AGENT.toUpperCase()}, (@${
    npubEncode(ALICE)
  }) x@${AGENT} @${AGENT}0 ${AGENT} @abc`;
  assert.deepEqual(mentionedKeys(text), [AGENT, ALICE]);
});

Deno.test("config.yaml wins over the variables, and no users means nobody", () => {
  const env = { TINY_RELAY_URL: "https://a.test", TINY_CHANNELS: "x", TINY_ALLOWED_USERS: "*" };
  const settings = resolveSettings({
    env,
    extra: { channels: ["a", "b"], require_mention: false },
  });
  const { rooms, homeRoom, requireMention, allowedUsers, warnings } = settings;
  assert.deepEqual([rooms, homeRoom, requireMention, allowedUsers.size], [
    ["a", "b"],
    "a",
    false,
    0,
  ]);
  assert.match(warnings[0], /entry 1 of TINY_ALLOWED_USERS/);
});
