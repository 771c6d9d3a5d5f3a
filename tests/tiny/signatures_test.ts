import assert from "node:assert/strict";
import * as fc from "fast-check";
import { npubEncode, nsecEncode } from "nostr-tools/nip19";
import { finalizeEvent, verifyEvent } from "nostr-tools/pure";
import { keyAsHex, parseIdentity } from "../../src/tiny/identity.ts";
import { relayBase, routeUrl } from "../../src/tiny/relay/address.ts";
import { isAuthentic } from "../../src/tiny/signatures.ts";
import { clip, cutToBytes } from "../../src/tiny/text.ts";
import { newUser } from "../fakes/relay.ts";
import { SEEDED } from "../support/properties.ts";

/** Secret and public keys of BIP-340's test vectors 0 to 3. */
const KEYS = [
  ["3".padStart(64, "0"), "F9308A019258C31049344F85F89D5229B531C845836F99B08601F113BCE036F9"],
  [
    "B7E151628AED2A6ABF7158809CF4F3C762E7160F38B4DA56A784D9045190CFEF",
    "DFF1D77F2A671C5F36183726DB2341BE58FEAE1DA2DECED843240F7B502BA659",
  ],
  [
    "C90FDAA22168C234C4C6628B80DC1CD129024E088A67CC74020BBEA63B14E5C9",
    "DD308AFEC5777E13121FA72B9CC1B7CC0139715309B086C960E18FD969774EB8",
  ],
  [
    "0B432B2677937381AEF05BB02A66ECD012773062CF3FA2549E44F58ED2401710",
    "25D1DFF95105F5253C4022F628A996AD3A0D95FBF21D468A1B33F8C160D8F517",
  ],
];

/** The signed NIP-01 event that NIP-13 gives as its example. */
const PUBLISHED = {
  id: "000006d8c378af1779d2feebc7603a125d99eca0ccf1085959b307f64e5dd358",
  pubkey: "a48380f4cfcc1ad5378294fcac36439770f9c878dd880ffa94bb74ea54a6f243",
  created_at: 1651794653,
  kind: 1,
  tags: [["nonce", "776797", "20"]],
  content: "It's just me mining my own business",
  sig: "284622fc0a3f4f1303455d5175f7ba962a3300d136085b9566801bc2e0699de0" +
    "c7e31e44c81fb40ad9049173742e904713c3594a1da0fc5d2382a25c11aba977",
};

Deno.test("keys match BIP-340's vectors, in hex of either case or as an nsec", () => {
  for (const [secret, pubkey] of KEYS) {
    for (
      const written of [
        secret,
        ` ${secret.toLowerCase()}\r\n`,
        nsecEncode(Buffer.from(secret, "hex")),
      ]
    ) {
      assert.equal(parseIdentity(written).pubkey, pubkey.toLowerCase());
    }
    assert.equal(keyAsHex(npubEncode(pubkey), "npub"), pubkey.toLowerCase());
  }
  for (const bad of ["0".repeat(64), "f".repeat(64), "abc123", npubEncode(PUBLISHED.pubkey)]) {
    assert.throws(
      () => parseIdentity(bad),
      ({ message }) => /not a private key/.test(message) && !message.includes(bad),
    );
  }
});

Deno.test("a published event verifies, and no change to it does", () => {
  assert.ok(isAuthentic(PUBLISHED));
  const [r, s] = [PUBLISHED.sig.slice(0, 64), PUBLISHED.sig.slice(64)];
  // The bad halves are those of BIP-340's vectors 11 to 13: off the curve, and out of range.
  const changes = [
    { sig: `4a298dacae57395a15d0795ddbfd1dcb564da82b0f269bc70a74f8220429ba1d${s}` },
    { sig: `fffffffffffffffffffffffffffffffffffffffffffffffffffffffefffffc2f${s}` },
    { sig: `${r}fffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141` },
    { pubkey: KEYS[0][1].toLowerCase() },
    { id: "0".repeat(64) },
    { content: "" },
    { tags: [] },
    { kind: 9 },
    { created_at: 1 },
  ];
  for (const change of changes) assert.ok(!isAuthentic({ ...PUBLISHED, ...change }));
});

Deno.test("signatures agree with an independent implementation, for any text and size", async () => {
  const user = newUser();
  const agree = (content: string) => {
    const draft = { kind: 9, tags: [["t", content.slice(0, 50)]], content, created_at: 1 };
    assert.ok(verifyEvent(structuredClone(user.sign(draft))));
    const theirs = finalizeEvent(draft, Buffer.from(user.secret, "hex"));
    assert.ok(isAuthentic(theirs) && !isAuthentic({ ...theirs, kind: 1 }));
  };
  await fc.assert(fc.property(fc.string({ unit: "binary" }), agree), { ...SEEDED, numRuns: 40 });
  for (const size of [99_000, 2_000_000]) agree("語".repeat(size));
});

Deno.test("a relay's URL is normalised, and no path leaves its tenant", async () => {
  const base = "https://relay.example.test/r/team";
  assert.equal(relayBase(" WSS://Relay.Example.test:443/r/team// "), base);
  for (const bad of ["relay.example.test", "ftp://a", "https://u:p@a", "https://a/#b"]) {
    assert.throws(() => relayBase(bad), /relay URL must/);
  }
  assert.equal(routeUrl(base, "/a?filename=b..c"), `${base}/a?filename=b..c`);
  const part = fc.constantFrom("/", "..", ".", "%2e", "%2E", "\\", "a", "\t", " ", "?", "#", "@");
  await fc.assert(
    fc.property(fc.array(part), (parts) => {
      try {
        return routeUrl(base, `/${parts.join("")}`).startsWith(`${base}/`);
      } catch (error) {
        return error.message === "unsafe path";
      }
    }),
    SEEDED,
  );
});

Deno.test("cutting text keeps to the limit and breaks no character", async () => {
  await fc.assert(
    fc.property(fc.string({ unit: "grapheme" }), fc.integer({ min: 4, max: 20 }), (text, limit) => {
      const [cut, clipped] = [cutToBytes(text, limit), clip(text, limit)];
      assert.ok(text.startsWith(cut) && cut.isWellFormed() && Buffer.byteLength(cut) <= limit);
      assert.ok(clipped.isWellFormed() && [...clipped].length <= limit);
    }),
    SEEDED,
  );
});
