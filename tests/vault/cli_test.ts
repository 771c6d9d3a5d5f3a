import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { startVault } from "../fakes/vault.ts";
import { Machine } from "../support/machine.ts";
import { User } from "./user.ts";

Deno.test("satchel memory remembers, recalls, forgets and says how things stand", async () => {
  await using vault = startVault();
  using machine = new Machine();
  const dotEnv = Object.entries(vault.env).map((pair) => `${pair.join("=")}\r\n`).join("");
  machine.write({ ".env": dotEnv }, machine.hermesHome);
  const memory = async (line: string, stdin?: string) => {
    const { code, stdout, stderr } = await machine.satchel(["memory", ...line.split(" ")], {
      stdin,
    });
    return `${code} ${stdout}${stderr}`;
  };
  assert.match(
    await memory("remember --key day -", "On\r\n Fridays\x1b[2J"),
    /^0 general day: Stored/,
  );
  assert.equal(await memory("recall fridays"), "0 general day\n  On Fridays [2J\n");
  assert.match(await memory("--json recall fridays"), /"count": 1/);
  assert.match(await memory("forget general day"), /^0 .*Forgotten/);
  assert.match(await memory("forget general day"), /^1 satchel: There is no memory/);
  assert.match(await memory("forget general"), /^2 .*category and the key/);
  assert.match(await memory("status"), /^0 .*from PERSEUS_VAULT_URL[^]*it answers[^]*team/);
  vault.isDown = true;
  assert.match(await memory("status"), /^1 [^]*HTTP 502/);
});

Deno.test("without a token or with blank arguments, the tools say so and store nothing", async () => {
  using user = new User({});
  assert.match((await user.call("recall", { query: "a" })).error, /not connected.*MCP_TOKEN/);
  assert.deepEqual(await user.call("remember", { content: " " }), {
    success: false,
    error: "content required",
  });
  assert.match((await user.call("recall", {})).error, /query required/);
  assert.match(
    (await user.call("forget", { category: "é".repeat(129), key: "k" })).error,
    /256 bytes/,
  );
  assert.ok(!existsSync(user.hermesHome));
});

Deno.test("install and uninstall leave the original provider, and the choice of one, alone", async () => {
  using machine = new Machine();
  const folder = join(machine.hermesHome, "plugins/perseus-vault");
  const config = "memory:\n  provider: honcho\n";
  machine.write(
    { "config.yaml": config, "plugins/perseus-vault/__init__.py": "theirs" },
    machine.hermesHome,
  );
  assert.match(
    (await machine.satchel(["install"])).stdout,
    /Found the plugin perseus-vault\..*move/,
  );
  await machine.satchel(["uninstall"]);
  assert.deepEqual([readdirSync(folder), machine.read("__init__.py", folder)], [
    ["__init__.py"],
    "theirs",
  ]);

  Deno.renameSync(folder, join(machine.home, "original"));
  assert.doesNotMatch((await machine.satchel(["install"])).stdout, /Found the plugin/);
  assert.match(machine.read("__init__.py", folder), /MemoryProvider/);
  assert.ok(machine.read(machine.config).startsWith(config));
  assert.match((await machine.satchel(["install"])).stdout, /Nothing to change/);
  await machine.satchel(["uninstall"]);
  assert.deepEqual([existsSync(folder), machine.read(machine.config)], [false, config]);
});
