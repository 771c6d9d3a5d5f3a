import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { callThenAnswer, startModel } from "../fakes/model.ts";
import { GENERATIONS, startVault } from "../fakes/vault.ts";
import { setUpHermes } from "../support/hermes.ts";
import { finish, Machine } from "../support/machine.ts";
import { HERMES, testNeeding } from "../support/needs.ts";
import { commandLine, descendantsOf } from "../support/processes.ts";
import { git } from "../vault/user.ts";

const test = testNeeding("Hermes");
const chat = (prompt: string) => [HERMES, "chat", "-Q", "-q", prompt];

for (const generation of GENERATIONS) {
  test(`${generation}: an allowed push runs; a denied one, or one whose backend dies, does not`, async () => {
    await using vault = startVault({ generation });
    using machine = new Machine();
    const [allowed, rival] = ["allowed", "rival"].map((name) => join(machine.root, name));
    const setUp = [
      ...[allowed, rival].map((path) => `init -q --bare ${path}`),
      ...["init -q -b main", "commit -q --allow-empty -m first"],
      ...[`remote add origin ${allowed}`, `remote add rival ${rival}`],
    ];
    for (const line of setUp) await git(machine, line);
    const bounds = { git_push: { resource_ref: `git:${allowed}` } };
    vault.allow("team", ["git_push"], { capability_constraints_json: JSON.stringify(bounds) });
    const pushes = ["origin main:one", "rival main:two", "origin main:three"]
      .map((target) => ({ tool: "terminal", args: { command: `git push ${target}` } }));
    await using model = startModel(callThenAnswer(pushes, JSON.stringify));
    await setUpHermes(machine, model.url);

    const env = { ...vault.env, PERSEUS_VAULT_AUTHORITY_MODE: "enforce", PATH: "/usr/bin:/bin" };
    const hermes = machine.spawn(chat("Push"), { env });
    vault.after = () => {
      if (vault.authority.actions.length < 3) return;
      const backends = descendantsOf(hermes.pid).filter((pid) =>
        / backend $/.test(commandLine(pid))
      );
      for (const pid of backends) Deno.kill(pid, "SIGKILL");
    };
    const { stdout } = await finish(hermes);
    assert.match(stdout, /"exit_code":0.*CONSTRAINT_MISMATCH.*backend ended during the call/);
    const branches = (path: string) => git(machine, `-C ${path} branch --format=%(refname:short)`);
    assert.deepEqual([await branches(allowed), await branches(rival)], ["one", ""]);
    const { actions, leases } = vault.authority;
    assert.deepEqual(actions.map(({ status }) => status), ["action_executed", "denied", "intent"]);
    assert.deepEqual(leases.map(({ released }) => released), [true]);
  });
}

test("Hermes offers the provider, and it and doctor report a guard that is not there", async () => {
  await using vault = startVault();
  using machine = new Machine();
  await setUpHermes(machine);
  Object.assign(machine.env, vault.env, {
    PERSEUS_VAULT_AUTHORITY_MODE: "enforce",
    PATH: dirname(HERMES),
  });
  await machine.exec([HERMES, "memory", "setup", "perseus-vault"]);
  const healthy = await machine.satchel(["doctor"]);
  assert.equal(healthy.code, 0, healthy.stdout);
  assert.match(healthy.stdout, /ok +memory: .*from PERSEUS_VAULT_URL[^]*ok +authority guard/);

  machine.write({ "config.yaml": "memory:\n  provider: perseus-vault\n" }, machine.hermesHome);
  const { stdout } = await machine.exec([HERMES, "memory", "status"]);
  assert.match(stdout, /tools run unchecked[^]*available ✓[^]*perseus-vault .*← active/);
  const faulty = await machine.satchel(["doctor"], { env: { PERSEUS_VAULT_AUTHORITY_MODE: "on" } });
  assert.match(
    faulty.stdout,
    /FAIL +authority: .*\n.*off, shadow or enforce[^]*FAIL +authority guard/,
  );
});
