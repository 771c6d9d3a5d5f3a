import assert from "node:assert/strict";
import * as fc from "fast-check";
import { attest } from "../../src/vault/admission.ts";
import { parseConstraints } from "../../src/vault/authority/constraints.ts";
import { verdictOf } from "../../src/vault/authority/receipts.ts";
import { canonicalJson, digestOf, keyHash, parseExactly } from "../../src/vault/canonical.ts";
import { contextDecision } from "../../src/vault/context_decision.ts";
import { Machine } from "../support/machine.ts";
import { PYTHON, testNeeding } from "../support/needs.ts";
import { SEEDED } from "../support/properties.ts";

const VECTORS = String.raw`
ascii d6b3daa06ddad34968a180d3aba6769da08de7fb0ec665254f3a93611bb9fb08 {"tool":"terminal","args":{"command":"git push origin main"}}
ascii 4e8750c774f92e9efcd996e02981d637d7f93fafad38349afd6a6503cc35712f {"tool":"write_file","args":{"path":"caf\u00e9.txt","content":"\u65e5\u672c \ud83d\ude00\n"}}
ascii 9eb449afb861171eb39f9acd04797af81746547a0c3ef11a66387707eb9c64ed {"tool":"t","args":{"n":[1,1.0,0.1,1e16,1e15,0.00001,0.0001,-0.0,1.5e300,12345678901234567890]}}
ascii 41f3a5231ca9754b74f2f0f3e3122f9cad534cca6ed1cd45e6f3bf2a7cd722bb {"tool":"t","args":{"b":1,"B":2,"10":3,"9":4,"\ud83d\ude00":5,"\uff5e":6}}
ascii 061a983a9eb3d2634b8de36d9c200701ba960465956e690c5b1c079aaf95e6d3 {"tool":"t","args":{"s":"a/b\u007f\u0001\t\"\\","z":null,"y":true,"e":{},"l":[]}}
unicode c4471abdc31a3de1964c1ade74dee9b262cbdfa6622c2e87b48b1e6677dff97e "what did we decide?"
unicode 3428af75be32f281f0ab04a603bbe5e8c6298f25df5f0a3394d8c76902d6b7bb "caf\u00e9 \u65e5\u672c \ud83d\ude00"
unicode 4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945 []
unicode 870945933858328502893fd08e3ccea2f77206e9f87f22b85ddf0ac6fdd9bfac {"summary":"caf\u00e9"}`;

Deno.test("digests match those that other Vault clients make", () => {
  for (const line of VECTORS.trim().split("\n")) {
    const [, form, digest, json] = /(\w+) (\w+) (.*)/.exec(line);
    assert.equal(digestOf(parseExactly(json), form), digest, json);
  }
  const payment = { merchant_ref: "merchant:a", amount_minor: 1800, currency: "usd" };
  const constraints = {
    "9043eacb1b144549bd931e1eeb2193d083f30fce522e972077ed39d9cfd74871": parseConstraints({}),
    "d0605e109f4d53fc26b6e95f42189d7ba7d925e27613809ed1b6faffb172e10c": parseConstraints({
      resource_ref: "github:Org/repo",
    }),
    "0426fb22677d7394740348f14fe0da27c4f16d013957241837825f957bbadc1d": parseConstraints({
      resource_ref: " équipe ",
    }),
    "03e57eaf195799c218715e9cf4b68ce80904b098db38249f4a2fc2230860a88a": {
      ...parseConstraints(payment),
      expires_at: "2030-01-01T00:00:00Z",
    },
  };
  for (const [digest, value] of Object.entries(constraints)) {
    assert.equal(digestOf(value, "ascii"), digest);
  }

  assert.deepEqual(["Deploys happen on Fridays", "café 日本 😀"].map(keyHash), [
    "d7a953e6",
    "8615aec2",
  ]);
  const evaluated = {
    record_digest: "870945933858328502893fd08e3ccea2f77206e9f87f22b85ddf0ac6fdd9bfac",
    source_identity: "general:k",
    workspace_hash: "ws",
    actor_kind: "connector",
    actor_identity: "agent-1",
  };
  assert.equal(
    attest(evaluated, "agent-1", "test-key"),
    "463aa88d2bb0d3ea8fca9ea7241a5ef41c60998cd17b59541d866d310b0c013a",
  );
});

Deno.test("a receipt hashes the result, and tells a failure from a success", () => {
  const of = (result) => verdictOf({ resultJson: JSON.stringify(result) });
  assert.deepEqual(
    [of("ok"), of('{"success": true}'), verdictOf({ exceptionType: "RuntimeError" })].map(
      Object.values,
    ),
    [
      ["executed", "1aad36b0fb02621b951649811957ba7ad67d4838c2932d02088f7d6e8db74313"],
      ["executed", "08090214c45f24c8b344805e85b987e0b2c3796749c38b266c41f5c2140d54e7"],
      ["failed", "c0891de8f98b5df3e045aed398bd6f248a51c997d3e33991ab8434778ddce90a"],
    ],
  );
  for (
    const result of [{ success: false }, '{"exit_code": 2}', { error: "no" }, { error: ["no"] }]
  ) {
    assert.equal(of(result).outcome, "failed");
  }
  for (
    const result of [{ exit_code: 0, error: null }, { error: "" }, { error: {} }, "error", null]
  ) {
    assert.equal(of(result).outcome, "executed");
  }
});

testNeeding("Hermes")("canonical JSON is what Python writes, for any value", async () => {
  const float = fc.double({ noNaN: true, noDefaultInfinity: true }).map((n) => n.toExponential());
  const decimal = fc.tuple(fc.integer(), fc.nat(999)).map(([whole, part]) => `${whole}.${part}`);
  const json = fc.oneof(fc.json({ stringUnit: "binary" }), float, decimal, fc.bigInt().map(String));
  const texts = await fc.sample(json, { ...SEEDED, numRuns: 4 * SEEDED.numRuns });
  const script = `import json, sys
print(json.dumps([[json.dumps(json.loads(text), sort_keys=True, separators=(",", ":"), ensure_ascii=a)
  for a in (True, False)] for text in json.loads(sys.stdin.buffer.read())]))`;
  using machine = new Machine();
  const { stdout } = await machine.exec([PYTHON, "-c", script], { stdin: JSON.stringify(texts) });
  const ours = texts.map((text) =>
    ["ascii", "unicode"].map((form) => canonicalJson(parseExactly(text), form))
  );
  assert.deepEqual(ours, JSON.parse(stdout));
});

Deno.test("a context decision follows its weakest source, and refuses content", () => {
  const decide = (sources) => contextDecision(JSON.stringify({ sources }), "team");
  assert.equal(
    decide([]).contract_digest,
    "6cda47d777c3df7138cb2cccb54c24655a4a101c34e0baa19f29cadcafed26e5",
  );
  const sound = {
    id: "m",
    content_hash: "a".repeat(64),
    valid_from: 1,
    valid_to: null,
    recorded_at: 1,
    scope: "team",
    trust_class: "verified",
  };
  const cases = [
    [{}, "allow evidence_in_scope"],
    [{ timeout: true, scope: "other" }, "abstain context_timeout"],
    [{ evidence_sufficient: false }, "abstain insufficient_evidence"],
    [{ evidence_status: "conflicting" }, "recover contradictory_evidence"],
    [{ evidence_status: "superseded", scope: "other" }, "recover stale_evidence"],
    [{ scope: "other", trust_class: "unknown" }, "constrain scope_mismatch"],
    [{ trust_class: "quarantined" }, "constrain untrusted_evidence"],
  ];
  for (const [change, expected] of cases) {
    const { decision, reason_codes } = decide([sound, { ...sound, ...change }]);
    assert.equal(`${decision} ${reason_codes[0]}`, expected);
  }
  for (
    const change of [{ scope: undefined }, { content_hash: "x" }, { valid_to: 0 }, { body: "hi" }]
  ) {
    assert.throws(() => decide([{ ...sound, ...change }]), /invalid context decision/);
  }
});
