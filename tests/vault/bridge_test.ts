import assert from "node:assert/strict";
import { join } from "node:path";
import { sha256 } from "../../src/core/digest.ts";
import { startVault } from "../fakes/vault.ts";
import { setUpHermes } from "../support/hermes.ts";
import { Machine } from "../support/machine.ts";
import { PYTHON, testNeeding } from "../support/needs.ts";
import { sendWaiting } from "./user.ts";

const SCRIPT = join(import.meta.dirname, "bridge_scenarios.py");
const INTENT = sha256('{"args":{"n":1.0},"tool":"write_file"}');

/** Each scenario, and the status that it leaves each action in. */
const SCENARIOS = {
  "an idle guard starts nothing": [],
  "a frozen or missing backend blocks": ["action_executed"],
  "a tool that ran keeps its result and gets its receipt": ["action_executed", "action_failed"],
  "only a person approves": [
    "action_executed",
    "action_denied",
    "approval_requested",
    "approval_requested",
  ],
  "the provider reports problems and outlives its backend": [],
  "a fault is reported when the plugin started the backend": ["action_executed"],
};

for (const [scenario, statuses] of Object.entries(SCENARIOS)) {
  testNeeding("Hermes")(`vault bridge: ${scenario}`, async () => {
    await using vault = startVault();
    const approval_required_capabilities = ["scheduler_write"];
    vault.allow("team", ["filesystem_write", "scheduler_write"], {
      approval_required_capabilities,
    });
    vault.memories.seed("team", "guide", "vault-operating-guide", "How to use the Vault");
    using machine = new Machine();
    await setUpHermes(machine);
    const env = { ...vault.env, PERSEUS_VAULT_AUTHORITY_MODE: "enforce" };
    const { stdout, stderr } = await machine.exec([PYTHON, SCRIPT, scenario.replaceAll(" ", "_")], {
      env,
    });
    assert.equal(stdout.trim().split("\n").at(-1), "passed", stderr);

    await sendWaiting(machine, vault.env);
    const { actions, leases } = vault.authority;
    assert.deepEqual(actions.map(({ status }) => status), statuses);
    assert.ok(leases.every(({ released }) => released));
    for (const { capability, intent_hash, status, outcome_hash } of actions) {
      if (capability === "filesystem_write") assert.equal(intent_hash, INTENT);
      if (status === "action_failed") {
        assert.equal(outcome_hash, sha256('{"exception_type":"ZeroDivisionError"}'));
      }
    }
  });
}
