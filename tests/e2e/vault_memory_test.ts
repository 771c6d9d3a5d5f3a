import assert from "node:assert/strict";
import { join } from "node:path";
import { sha256 } from "../../src/core/digest.ts";
import { callThenAnswer, type Reply, startModel } from "../fakes/model.ts";
import { GENERATIONS, startVault, TOKEN } from "../fakes/vault.ts";
import { setUpHermes } from "../support/hermes.ts";
import { Machine } from "../support/machine.ts";
import { HERMES, testNeeding } from "../support/needs.ts";
import { eventually } from "../support/processes.ts";
import { sendWaiting } from "../vault/user.ts";

const test = testNeeding("Hermes");
const chat = (prompt: string) => [HERMES, "chat", "-Q", "-q", prompt];
const SELECTED = { memory: { nudge_interval: 0, provider: "perseus-vault" } };

for (const generation of GENERATIONS) {
  test(`${generation}: a fact is recalled next session, in its bank alone, until forgotten`, async () => {
    await using vault = startVault({ generation });
    vault.allow(sha256("memory-bank:acme"));
    using machine = new Machine({
      "acme/HERMES.md": "memory_bank: acme",
      "rival/.hermes.md": "memory_bank: rival",
    });
    let calls: Reply[];
    let waitsForFact = false;
    await using model = startModel((request) => {
      const isBlind = waitsForFact && !JSON.stringify(request.messages).includes("Fridays");
      return isBlind ? "Nothing was recalled." : callThenAnswer(calls, JSON.stringify)(request);
    });
    await setUpHermes(machine, model.url, SELECTED);
    /** What the model was shown at the start of a session, and what it answered. */
    const session = async (folder: string, prompt: string, ...script: Reply[]) => {
      calls = script;
      const first = model.requests.length;
      const options = { cwd: join(machine.work, folder), env: vault.env };
      const { code, stdout, stderr } = await machine.exec(chat(prompt), options);
      assert.equal(code, 0, stderr);
      return JSON.stringify(model.requests[first].messages) + stdout;
    };
    const question = "When do deploys happen?";
    const remember = { tool: "perseus_remember", args: { content: "Deploys happen on Fridays" } };
    const recall = { tool: "perseus_recall", args: { query: "deploys" } };
    const forget = { tool: "perseus_forget", args: { category: "general", key: "fact-d7a953e6" } };

    assert.match(
      await session("acme", "Remember that deploys happen on Fridays.", remember),
      /Long-term memory: Perseus Vault[^]*"status":"stored"/,
    );
    const rival = await session("rival", question, recall, forget);
    assert.match(rival, /"count":0.*"status":"not_found"/);
    assert.doesNotMatch(rival, /Fridays/);
    // A slow machine may miss the two seconds that a prefetch is given.
    waitsForFact = true;
    const informed = await eventually("a prefetch", async () => {
      const seen = await session("acme", question, forget);
      return !seen.includes("Nothing was recalled.") && seen;
    }, 300);
    waitsForFact = false;
    assert.match(informed, /fact-d7a953e6\] Deploys happen on Fridays[^]*"status":"forgotten"/);
    assert.doesNotMatch(await session("acme", question, recall), /Fridays/);
  });
}

test("built-in memory is mirrored, and the session distilled, with settings from config.yaml", async () => {
  await using vault = startVault({ generation: "A" });
  using machine = new Machine();
  const edits = [
    { action: "add", content: "Uses pnpm, not npm" },
    { action: "add", content: "Indents with tabs" },
    { action: "replace", old_text: "tabs", content: "Indents with spaces" },
  ].map((args) => ({ tool: "memory", args: { target: "memory", ...args } }));
  await using model = startModel(callThenAnswer(edits));
  await setUpHermes(machine, model.url, {
    memory: { ...SELECTED.memory, "perseus-vault": { token: TOKEN } },
    mcp_servers: { "perseus-vault": { url: vault.url, enabled: false } },
  });
  await machine.exec(chat("We decided to keep invoices in Postgres."));
  await sendWaiting(machine);
  assert.deepEqual(
    vault.memories.rows.filter((row) => !row.archived).map((row) =>
      JSON.parse(row.body_json).summary
    ),
    ["Uses pnpm, not npm", "Indents with spaces", "We decided to keep invoices in Postgres."],
  );
});
