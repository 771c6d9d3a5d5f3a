import assert from "node:assert/strict";
import { join } from "node:path";
import * as fc from "fast-check";
import { sha256 } from "../../src/core/digest.ts";
import { findBank, parseBank } from "../../src/vault/bank.ts";
import { startVault } from "../fakes/vault.ts";
import { Machine } from "../support/machine.ts";
import { SEEDED } from "../support/properties.ts";
import { User } from "./user.ts";

const ACME = "877a03a885cf47bcebc64f4c34d63f3d3b496373679c7854fd24e8b946387bbd";
const HEX = "0123456789abcdef".repeat(4);

Deno.test("a directive is read as people write it", () => {
  const cases = {
    "memory_bank: acme-seo": ACME,
    "\uFEFFmemory_bank: acme-seo   # the client\r\nMore.\r\n": ACME,
    '---\nmemory_bank: "acme-seo"\n---\n': ACME,
    "```\n  memory_bank:acme-seo\n```": ACME,
    "memory_bank: café": "2369a7ca4602b99be6a577173191a04387d5f7fad980889bdcb1158a1043c421",
    [`memory_bank_workspace: ${HEX.toUpperCase()}\nmemory_bank: acme-seo`]: HEX,
    "# memory_bank: old\nOur memory bank: see the memory_bank: directive.": undefined,
    "Memory bank: the notes in docs/\nmemory_bank is not used here\nMemory bank files": undefined,
  };
  for (const [text, workspace] of Object.entries(cases)) {
    assert.equal(parseBank(text, "f")?.workspace, workspace, text);
  }
});

Deno.test("a malformed directive is an error that names the file and the line", () => {
  const lines = [
    ...["memory_bank:", "memory_bank: # none", 'memory_bank: "open', "memory_bank: [a, b]"],
    ...["memory_bank: ${CLIENT}", "memory_bank: a\u200b", "memory_bank_workspace: <64-hex>"],
    ...["memory-bank: a", "Memory_Bank: a", "memory_bank = a", "- memory_bank: a"],
    ...["**memory_bank**: a", `memory_bank_workspce: ${HEX}`, "memory_bank: another"],
    ...['"memory_bank": "a"', "1. memory_bank: a", "memory\\_bank: a", "memory_bank a"],
    ...["Memory bank: a", "memory bank: a # the client"],
  ];
  for (const line of lines) {
    assert.throws(
      () => parseBank(`memory_bank: a\n${line}`, "/p/HERMES.md"),
      /line 2 of \/p\/HERMES.md/,
      line,
    );
  }
});

Deno.test("whatever follows memory_bank, the answer is a bank or an error and never no bank", async () => {
  const prose = fc.string({ unit: "grapheme" });
  const eol = fc.constantFrom("\n", "\r\n", "\r");
  await fc.assert(
    fc.property(prose, fc.string({ unit: "binary" }), eol, (before, value, eol) => {
      try {
        const { name, workspace } = parseBank([before, `memory_bank: ${value}`].join(eol), "f");
        assert.ok(value.includes(name));
        assert.equal(workspace, sha256(`memory-bank:${name}`));
      } catch (error) {
        assert.equal(error.name, "UserError");
      }
    }),
    SEEDED,
  );
  const names = fc.stringMatching(/^[a-zé日][a-zA-Z0-9é日 ._/-]*[a-z0-9]$/);
  await fc.assert(
    fc.property(prose, names, fc.constantFrom("", '"', "'"), eol, (note, name, quote, eol) => {
      const text = `Notes${eol}memory_bank: ${quote}${name}${quote} # ${note}${eol}`;
      assert.equal(parseBank(text, "f").name, name);
    }),
    SEEDED,
  );
});

Deno.test("the nearest context file wins, up to the git root", () => {
  using machine = new Machine({
    "HERMES.md": "memory_bank: outer",
    "loose/file": "",
    "bare/.git": "gitdir: elsewhere",
    "repo/.git/HEAD": "",
    "repo/.hermes.md": "memory_bank: dot",
    "repo/HERMES.md": "memory_bank: plain",
    "repo/a/b/file": "",
    "repo/quiet/HERMES.md": "No directive.",
  });
  const names = ["", "loose", "bare", "repo/a/b", "repo/quiet"]
    .map((folder) => findBank(join(machine.work, folder))?.name);
  assert.deepEqual(names, ["outer", undefined, undefined, "dot", undefined]);
});

Deno.test("a faulty bank reaches no workspace, and a session keeps the bank it began with", async () => {
  await using vault = startVault();
  using user = new User(vault.env, { "HERMES.md": "memory_bank:" });
  assert.match((await user.call("recall", { query: "a" }, "s")).error, /HERMES.md/);
  assert.match((await user.call("remember", { content: "a" }, "s")).error, /HERMES.md/);
  assert.deepEqual(vault.calls, []);

  for (const name of ["acme-seo", "other"]) {
    user.write({ "HERMES.md": `memory_bank: ${name}` });
    await user.call("remember", { content: name }, "s");
  }
  assert.deepEqual(vault.memories.rows.map((row) => row.workspace_hash), [ACME, ACME]);
});

Deno.test("in enforce mode, writing to a bank needs a manifest there", async () => {
  await using vault = startVault();
  const env = { ...vault.env, PERSEUS_VAULT_AUTHORITY_MODE: "enforce" };
  using user = new User(env, { "HERMES.md": "memory_bank: acme-seo" });
  assert.match(
    (await user.call("remember", { content: "a" })).error,
    /needs an authority manifest/,
  );
  vault.allow(ACME);
  assert.equal((await user.call("remember", { content: "a" })).status, "stored");
});
