import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Machine, SECRET } from "../support/machine.ts";

const CONFIG = `# mine\r\nmodel:\r\n    api_key: ${SECRET}   # spaced\r\n    url: \${URL}\r\n`;

function snapshot(folder: string) {
  return readdirSync(folder, { recursive: true }).sort().map((name) => {
    const { mtime, ino } = Deno.statSync(join(folder, name));
    return [name, mtime, ino];
  });
}

Deno.test("install keeps the config, repeats as nothing, and uninstall restores it", async () => {
  using machine = new Machine();
  machine.write({ "config.yaml": CONFIG, "state/kept": "state" }, machine.hermesHome);
  Deno.chmodSync(machine.config, 0o640);

  const untouched = snapshot(machine.hermesHome);
  assert.match(
    (await machine.satchel(["install", "--dry-run"])).stdout,
    /Would write .*config\.yaml/,
  );
  assert.deepEqual(snapshot(machine.hermesHome), untouched);

  assert.equal((await machine.satchel(["install"])).code, 0);
  assert.equal(
    machine.read(machine.config),
    `${CONFIG}plugins:\r\n  enabled:\r\n    - satchel\r\n`,
  );
  assert.equal(Deno.statSync(machine.config).mode & 0o777, 0o640);
  const bridge = join(machine.hermesHome, "plugins/satchel");
  for (const name of readdirSync(bridge)) assert.ok(!machine.read(name, bridge).includes(SECRET));

  const installed = snapshot(machine.hermesHome);
  assert.match((await machine.satchel(["install"])).stdout, /Nothing to change/);
  assert.deepEqual(snapshot(machine.hermesHome), installed);

  assert.equal((await machine.satchel(["uninstall"])).code, 0);
  assert.equal(machine.read(machine.config), CONFIG);
  assert.equal(machine.read("state/kept", machine.hermesHome), "state");
  assert.ok(!existsSync(bridge));
  assert.match((await machine.satchel(["uninstall"])).stdout, /Nothing to change/);
});

Deno.test("uninstall removes a config that install made, and a linked one stays a link", async () => {
  using machine = new Machine({ "dotfiles.yaml": "a: 1\n" });
  await machine.satchel(["install"]);
  await machine.satchel(["uninstall"]);
  assert.ok(!existsSync(machine.config));

  Deno.symlinkSync(join(machine.work, "dotfiles.yaml"), machine.config);
  await machine.satchel(["install"]);
  assert.match(machine.read("dotfiles.yaml"), /satchel/);
  assert.ok(Deno.lstatSync(machine.config).isSymlink);
});

Deno.test("install goes to the home that hermes would use", async () => {
  using machine = new Machine();
  const root = join(machine.root, "other home");
  machine.write({ "profiles/a/.env": "", "profiles/b/.env": "" }, root);
  const homeOf = async (HERMES_HOME: string, ...flags: string[]) => {
    const args = ["install", "--dry-run", "--json", ...flags];
    const { stdout, stderr } = await machine.satchel(args, { env: { HERMES_HOME } });
    return stderr || JSON.parse(stdout).home;
  };
  assert.equal(await homeOf(""), machine.hermesHome);
  assert.equal(await homeOf(root), root);
  machine.write({ active_profile: "a\n" }, root);
  assert.equal(await homeOf(root), `${root}/profiles/a`);
  assert.equal(await homeOf(`${root}/profiles/b`), `${root}/profiles/b`);
  assert.equal(await homeOf(root, "--profile", "b"), `${root}/profiles/b`);
  assert.equal(await homeOf(root, "--profile", "default"), root);
  assert.match(await homeOf(root, "--profile", "../x"), /no Hermes profile/);
});

Deno.test("install notices the original plugins", async () => {
  using machine = new Machine();
  machine.write({
    "config.yaml": "plugins:\n  enabled: [hermes-js-plugin-builder, tinyagent]\n" +
      "memory:\n  provider: perseus-vault\n",
    "plugins/agentlair/plugin.yaml": "name: agentlair",
    "plugins/perseus-vault/plugin.yaml": "name: perseus-vault",
  }, machine.hermesHome);
  const { stdout } = await machine.satchel(["install"]);
  assert.match(stdout, /hermes plugins disable hermes-js-plugin-builder/);
  for (const name of ["tinyagent", "agentlair", "perseus-vault"]) {
    assert.ok(stdout.includes(`Found the plugin ${name}.`), name);
  }
});

Deno.test("install writes nothing over a broken config or somebody else's plugin", async () => {
  const cases = [
    [{ "config.yaml": "a: [\n" }, /not valid YAML at line/],
    [{ "config.yaml": Buffer.from("a: café\n", "latin1") }, /not UTF-8/],
    [{ "plugins/satchel/__init__.py": "" }, /Satchel did not write/],
  ] as const;
  for (const [files, expected] of cases) {
    using machine = new Machine();
    machine.write(files, machine.hermesHome);
    const before = snapshot(machine.hermesHome);
    const { code, stderr } = await machine.satchel(["install"]);
    assert.equal(code, 1);
    assert.match(stderr, expected);
    assert.deepEqual(snapshot(machine.hermesHome), before);
  }
});
