import assert from "node:assert/strict";
import { TOOLS } from "../../src/app.ts";
import { needsOf } from "../../src/vault/authority/needs.ts";
import { openVault } from "../../src/vault/vault.ts";
import { SCOPE, startVault } from "../fakes/vault.ts";
import { eventually } from "../support/processes.ts";
import { passDeadlines } from "./deadlines.ts";
import { git, User } from "./user.ts";

const WRITE = ["write_file", { path: "plans.txt", content: "private words" }] as const;
const WRITING = ["filesystem_write"];
const statuses = (vault) => vault.authority.actions.map(({ status }) => status);

function guarded(vault, env = {}) {
  return new User({ ...vault.env, PERSEUS_VAULT_AUTHORITY_MODE: "enforce", ...env });
}

Deno.test("every tool of Satchel's has a capability, or only reads", async () => {
  for (const { name } of TOOLS) {
    const needs = await needsOf({ tool: name, args: {} }, new Map());
    assert.equal(needs.length, /info|validate|read|recall/.test(name) ? 0 : 1, name);
  }
});

Deno.test("an unknown tool is blocked, until the operator gives it a capability", async () => {
  await using vault = startVault();
  vault.allow("team", [...WRITING, "unknown_tool_side_effect"]);
  const overrides = '{"mine": "filesystem_write", "free": "", "read_file": "secret_access"}';
  using user = guarded(vault, { PERSEUS_VAULT_AUTHORITY_TOOL_CAPABILITIES_JSON: overrides });
  for (const tool of ["novel", "constructor", "mcp__perseus_vault__perseus_vault_authority_set"]) {
    assert.match((await user.authorize(tool, {})).blocked.error, /unknown tool/);
  }
  assert.equal((await user.authorize("mine", {})).ticket.length, 1);
  assert.deepEqual(await user.authorize("free", {}), { ticket: [] });
  assert.match((await user.authorize("read_file", {})).blocked.error, /blocked secret_access/);
});

Deno.test("faulty settings, a Vault that is down, and an abstention all block", async () => {
  await using vault = startVault();
  vault.allow("team", WRITING);
  const faults = {
    PERSEUS_VAULT_AUTHORITY_MODE: "enforec",
    PERSEUS_VAULT_AGENT_ID: "",
    PERSEUS_VAULT_WORKSPACE: "",
    PERSEUS_VAULT_MCP_TOKEN: "",
    PERSEUS_VAULT_AUTHORITY_TOOL_CAPABILITIES_JSON: "[",
  };
  for (const [name, value] of Object.entries(faults)) {
    using user = guarded(vault, { [name]: value });
    assert.match(
      (await user.authorize(...WRITE)).blocked.error,
      RegExp(`tool execution: .*${name}`),
    );
  }
  using user = guarded(vault);
  assert.ok((await user.authorize(...WRITE, { projection: { decision: "abstain" } })).blocked);
  assert.ok((await user.authorize(...WRITE, { projection: { decision: "constrain" } })).ticket);
  vault.isDown = true;
  assert.match((await user.authorize(...WRITE)).blocked.error, /HTTP 502/);
});

Deno.test("only identifiers and digests are sent, and a receipt outlasts an outage", async () => {
  await using vault = startVault();
  vault.allow("team", WRITING);
  using user = guarded(vault);
  const { ticket } = await user.authorize(...WRITE);
  vault.isDown = true;
  await user.record(ticket, { error: "private result" });
  vault.isDown = false;
  await eventually("the release", () => vault.authority.leases[0].released);
  assert.deepEqual(statuses(vault), ["action_failed"]);
  assert.doesNotMatch(JSON.stringify(vault.calls), /private|plans/);
});

Deno.test("a receipt that the disk will not take goes straight to the Vault", async () => {
  await using vault = startVault();
  vault.allow("team", WRITING);
  using user = guarded(vault);
  openVault(user.settings).store.run("PRAGMA query_only = ON");
  await user.record((await user.authorize(...WRITE)).ticket, "ok");
  assert.deepEqual(statuses(vault), ["action_executed"]);
  assert.ok(vault.authority.leases[0].released);

  const { ticket } = await user.authorize(...WRITE);
  vault.isDown = true;
  await assert.rejects(user.record(ticket, "ok"), /Cannot use .*vault\.db/);
});

Deno.test("a chain runs only if all of it may, and what was begun is cancelled", async () => {
  await using vault = startVault();
  vault.allow("team", ["shell_command"]);
  using user = guarded(vault);
  const { blocked } = await user.authorize("terminal", { command: "ls && rm -r build" });
  assert.match(blocked.error, /blocked destructive_command/);
  assert.deepEqual(statuses(vault), ["action_cancelled"]);
});

Deno.test("approval needs an approver, a person, and a manifest that still stands", async () => {
  await using vault = startVault();
  const manifest = vault.allow("team", WRITING, { approval_required_capabilities: WRITING });
  using nameless = guarded(vault, { PERSEUS_VAULT_APPROVER_PRINCIPAL: "" });
  assert.match((await nameless.authorize(...WRITE)).blocked.error, /APPROVER_PRINCIPAL/);
  using user = guarded(vault);
  assert.match(
    (await user.authorize(...WRITE, { isAttended: false })).blocked.error,
    /asks nobody/,
  );
  assert.deepEqual([nameless.questions, user.questions, vault.callsTo("action_approve")], [
    [],
    [],
    [],
  ]);

  const answer = () => manifest.revoked = true;
  assert.match((await user.authorize(...WRITE, { answer })).blocked.error, /manifest changed/);
  assert.match(user.questions[0], /filesystem_write.*plans\.txt/);
  assert.deepEqual(vault.authority.leases, []);
});

Deno.test("shadow mode asks nobody and takes no lease", async () => {
  await using vault = startVault();
  vault.allow("team", [...WRITING, "memory_write"], { approval_required_capabilities: WRITING });
  using user = guarded(vault, { PERSEUS_VAULT_AUTHORITY_MODE: " Shadow " });
  await user.authorize(...WRITE);
  await user.record((await user.authorize("memory", {})).ticket, "ok");
  assert.deepEqual(statuses(vault), ["approval_requested", "action_executed"]);
  assert.deepEqual([user.questions, vault.authority.leases], [[], []]);
});

for (const [mode, ms, ticket] of [["shadow", 2000, []], ["enforce", 10_000, undefined]]) {
  Deno.test(`${mode} mode waits ${ms} ms for a Vault that hangs`, async () => {
    await using vault = startVault();
    vault.before = () => new Promise(() => passDeadlines(ms));
    using user = guarded(vault, { PERSEUS_VAULT_AUTHORITY_MODE: mode });
    const decision = await user.authorize(...WRITE);
    assert.match(decision.blocked.error, /did not answer in time/);
    assert.deepEqual(decision.ticket, ticket);
  });
}

Deno.test("a push is bound to the repository that git would really use", async () => {
  using user = new User({});
  const setUp = [
    ...["init -q -b main", "init -q sub", "-C sub remote add origin ssh://git@lab.test/sub.git"],
    "remote add origin git@github.com:acme/site.git",
    "remote add split https://github.com/acme/site",
    "remote set-url --push split https://me:hush@github.com/rival/site.git",
  ];
  for (const line of setUp) await git(user, line);
  const targets = async (command: string, more = {}, directory = user.work) =>
    (await needsOf({ tool: "terminal", args: { command, ...more }, directory }, new Map()))
      .filter(({ capability }) => capability !== "shell_command")
      .map(({ constraints }) => String(constraints.resource_ref)).join(" ");
  const cases = {
    [SCOPE]: ["git push", "git add . && git commit -m x && git push -u origin main 2>&1 | tail"],
    "github:rival/site": ["git push split", "git push -o origin https://github.com/rival/site"],
    "git:lab.test/sub": ["cd sub && git push", "git -C sub push origin"],
    [`${SCOPE} github:rival/site`]: ["git push origin; git push split"],
    "null": [
      ...["git remote set-url origin x && git push", "git -c remote.origin.url=x push"],
      ...["GIT_DIR=x git push", "git push $REMOTE", "git push --repo=split", "sudo git push"],
      ...["cd sub; git push", "(cd sub) && git push", "echo x >> .git/config; git push"],
    ],
    "prod/web": ["kubectl --context=prod -n web apply -f x"],
    "staging": ["./deploy.sh --env staging"],
  };
  for (const [expected, commands] of Object.entries(cases)) {
    for (const command of commands) assert.equal(await targets(command), expected, command);
  }
  assert.equal(await targets("./deploy.sh --env staging --env prod"), "null");
  assert.equal(await targets("git push", { workdir: "sub" }), "git:lab.test/sub");
  assert.equal(await targets("git push", {}, ""), "null");
  await assert.rejects(targets("git push split", { resource_ref: SCOPE }), /CONSTRAINT_MISMATCH/);
  await git(user, "config remote.pushDefault split");
  assert.equal(await targets("git push"), "github:rival/site");
});

Deno.test("the scope falls back to the origin remote, then to the workspace", async () => {
  await using vault = startVault();
  using user = guarded(vault, { PERSEUS_VAULT_AUTHORITY_SCOPE: "" });
  await user.authorize(...WRITE);
  await git(user, "init -q");
  await git(user, "remote add origin https://github.com/acme/site.git");
  await user.authorize(...WRITE);
  const anchors = vault.callsTo("action_intent").map((intent) => intent.scope_anchor);
  assert.deepEqual(anchors, ["hermes:workspace:team", SCOPE]);
});

Deno.test("a payment is held to its merchant, amount, currency and expiry", async () => {
  await using vault = startVault();
  const order = {
    merchant_ref: "shop",
    amount_minor: 1800,
    currency: "usd",
    expires_at: "2099-01-01T01:00:00+01:00",
  };
  using user = guarded(vault, {
    PERSEUS_VAULT_AUTHORITY_TOOL_CAPABILITIES_JSON: '{"pay": "payment"}',
  });
  const pay = async (change = {}) => {
    const { blocked, ticket } = await user.authorize("pay", { ...order, ...change });
    if (ticket) await user.record(ticket, "paid");
    return blocked?.error ?? "paid";
  };
  vault.allow("team", ["payment"]);
  assert.match(await pay(), /requires approval/);
  const bound = {
    ...order,
    amount_minor: 2000,
    currency: "USD",
    expires_at: "2099-01-01T00:00:00Z",
  };
  vault.allow("team", ["payment"], {
    approval_required_capabilities: ["payment"],
    capability_constraints_json: JSON.stringify({ payment: bound }),
  });
  assert.equal(await pay(), "paid");
  const breaches = [
    ...[{ merchant_ref: "thief" }, { amount_minor: 2001 }, { currency: "EUR" }],
    { expires_at: "2099-01-01T00:00:00-01:00" },
    { resource_constraints: { ...order, amount_minor: 1 } },
  ];
  for (const change of breaches) assert.match(await pay(change), /CONSTRAINT_MISMATCH/);
  assert.match(await pay({ currency: undefined }), /needs currency/);
  assert.match(await pay({ expires_at: "2020-01-01T00:00:00Z" }), /has passed/);

  vault.after = ({ verb }, action) => {
    if (verb === "action_approve") action.resource_constraints_json = JSON.stringify(bound);
  };
  assert.match(await pay(), /CONSTRAINT_MISMATCH: amount_minor/);
});
