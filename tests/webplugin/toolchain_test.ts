import assert from "node:assert/strict";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { Machine, SECRET } from "../support/machine.ts";
import { testNeeding } from "../support/needs.ts";
import { pluginFiles } from "../support/plugins.ts";

const places = (problems) => problems.map(({ file, line }) => `${file}:${line}`);

for (const template of ["basic", "panel"]) {
  Deno.test(`a new ${template} plugin type-checks, validates, passes its tests and packs`, async () => {
    using machine = new Machine();
    const name = `Café "<b>" \${x}`;
    const { details: { dir, id } } = await machine.tool("create_plugin", { name, template });
    assert.equal(id, "cafe-b-x");
    assert.deepEqual((await machine.tool("validate_plugin", { dir })).details.warnings, []);
    const tested = await machine.tool("test_plugin", { dir });
    assert.deepEqual(
      tested.details.counts,
      { passed: 2, failed: 0, skipped: 0, total: 2 },
      tested.summary,
    );
    assert.equal(
      (await machine.tool("pack_plugin", { dir })).details.file,
      `${dir}/${id}-0.1.0.hpkg`,
    );
    const checked = await machine.exec([Deno.execPath(), "check", "src", "satchel/testing.ts"], {
      cwd: dir,
    });
    assert.equal(checked.code, 0, checked.stderr);
  });
}

Deno.test("create needs force for a folder in use, and stays within the grant", async () => {
  using machine = new Machine({ "used/notes": "kept" });
  const create = (args, options?) => machine.tool("create_plugin", { name: "A", ...args }, options);
  assert.match((await create({ outputDir: "used" })).error, /not empty.*force/);
  const forced = await create({ outputDir: "used", force: true, permissions: ["theme"] });
  assert.ok(forced.details.permissions.includes("theme"));
  assert.equal(machine.read("used/notes"), "kept");

  machine.link("away", machine.outside);
  machine.link("trap/README.md", join(machine.outside, "secret.txt"));
  for (const outputDir of ["../outside/a", "away/a", ".git/a", "trap"]) {
    assert.match((await create({ outputDir, force: true })).error, /Cannot write/, outputDir);
  }
  assert.ok(!existsSync(join(machine.work, "trap/plugin.json")));
  assert.equal(machine.read("secret.txt", machine.outside), SECRET);
  assert.match((await create({ name: "面板" })).error, /Pass an id/);
  assert.match((await create({ permissions: ["root"] })).error, /unknown permission "root"/);
  assert.equal(
    (await create({}, { cwd: machine.home })).details.dir,
    `${machine.home}/satchel-workspace/a`,
  );
});

Deno.test("validate reports every problem at once, and ignores comments and strings", async () => {
  using machine = new Machine({
    ...pluginFiles(
      `// eval("no"); new Function("no")
      const text = "eval(1) document.write(1)" + \`new Function()\`, parser = { eval() {} };
      parser.eval(); let f: Function;
      eval("1");
      new Function("1");
      document.write("1");
      (0, globalThis["eval"])("1");
      export const other = \`\${(window as any).Function("1")}\`;`,
      { entry: "src/index.ts", version: "one", permissions: ["panel", "root"] },
    ),
    "src/view.tsx": "export const view = <p>eval(1)</p>;\r\nself.eval('1');",
    "src/broken.js": "\nlet = = 1",
    "tests/a.test.js": "eval('1')",
  });
  const { error, details } = await machine.tool("validate_plugin", {});
  assert.deepEqual(places(details.errors), [
    ...["plugin.json:5", "plugin.json:7"],
    ...[4, 5, 7, 8].map((line) => `src/index.ts:${line}`),
    ...["src/broken.js:2", "src/view.tsx:2", "src/index.ts:undefined"],
  ]);
  assert.deepEqual(places(details.warnings), ["src/index.ts:6"]);
  assert.match(error, /unknown permission "root"[^]*must export activate/);
});

Deno.test("validate names a missing, broken or escaping file, and takes a BOM", async () => {
  using machine = new Machine();
  const errorWith = async (files) => {
    machine.write(files);
    return (await machine.tool("validate_plugin", {})).error;
  };
  assert.match(await errorWith({}), /no plugin\.json/);
  assert.match(await errorWith({ "plugin.json": '{\n"id": "a",\n}' }), /plugin\.json:3: Not JSON/);
  const manifest = (changes) => ({ "plugin.json": pluginFiles("", changes)["plugin.json"] });
  assert.match(
    await errorWith(manifest({})),
    /src\/index\.js: This is the entry\. There is no such file/,
  );
  assert.match(
    await errorWith(manifest({ entry: "../outside/secret.js" })),
    /inside the plugin's folder/,
  );
  assert.match(await errorWith(manifest({ manifestVersion: 2 })), /newer Satchel/);
  for (
    const origin of ["http://a.test", "https://127.0.0.1", "https://localhost", "https://a.test/"]
  ) {
    assert.match(
      await errorWith(manifest({ permissions: ["fetch"], origins: [origin] })),
      /public HTTPS/,
    );
  }
  const files = pluginFiles();
  files["plugin.json"] = `\uFEFF${files["plugin.json"].replaceAll("\n", "\r\n")}`;
  assert.equal(await errorWith(files), undefined);
});

Deno.test("build bundles TypeScript and local packages, and copies a lone file as it is", async () => {
  const lone = "// kept as it is\nexport function activate() {}\n";
  using machine = new Machine(pluginFiles(lone));
  await machine.tool("build_plugin", {});
  assert.equal(machine.read("dist/demo.js"), lone);
  assert.equal(JSON.parse(machine.read("dist/plugin.json")).entry, "demo.js");

  machine.write({
    ...pluginFiles(
      'import two from "two"; import { one } from "./one"; export const activate = () => one + two',
    ),
    "src/one.ts": "export const one: number = 1",
    "node_modules/two/index.js": "module.exports = 2",
  });
  const plain = await machine.tool("build_plugin", {});
  const small = await machine.tool("build_plugin", { minify: true, outDir: "out" });
  assert.ok(small.details.bytes < plain.details.bytes);
  const { activate } = await import(
    `data:text/javascript,${encodeURIComponent(machine.read("out/demo.js"))}`
  );
  assert.equal(activate(), 3);
  assert.match((await machine.tool("build_plugin", { outDir: "." })).error, /would overwrite/);
  assert.match(
    (await machine.tool("build_plugin", { outDir: "../outside" })).error,
    /Cannot write/,
  );
});

testNeeding("Landlock")("build reads nothing outside the plugin's folder", async () => {
  const json = JSON.stringify(SECRET);
  using machine = new Machine({ "package.json": json, "node_modules/above/index.js": json });
  const dir = join(machine.work, "plugin");
  machine.link("linked.json", join(machine.outside, "secret.json"), dir);
  for (
    const specifier of [
      "../../package.json",
      "above",
      "../linked.json",
      `${machine.outside}/secret.txt`,
    ]
  ) {
    machine.write(
      pluginFiles(`\nimport x from "${specifier}"; export const activate = () => x`),
      dir,
    );
    const result = await machine.tool("build_plugin", { dir });
    assert.match(result.error, /src\/index\.js:2: .*reads only the plugin's folder/, specifier);
    assert.ok(!JSON.stringify(result).includes(SECRET) && !existsSync(join(dir, "dist")));
  }
});

Deno.test("pack gives the same bytes anywhere, and builds only when dist is stale", async () => {
  using machine = new Machine();
  await machine.tool("create_plugin", { name: "a", template: "panel" });
  const pack = async (dir: string, TZ = "UTC") =>
    (await machine.tool("pack_plugin", { dir }, { env: { TZ } })).details;
  cpSync(join(machine.work, "a"), join(machine.work, "other, place/b"), { recursive: true });
  const first = await pack("a", "Pacific/Kiritimati");
  assert.deepEqual([first.built, (await pack("a")).built], [true, false]);
  assert.equal((await pack("other, place/b", "America/Los_Angeles")).sha256, first.sha256);

  await machine.tool("build_plugin", { dir: "a", minify: true });
  assert.equal((await pack("a")).built, false);
  machine.write({ "a/src/style.ts": 'export const STYLE = "changed"' });
  Deno.utimeSync(join(machine.work, "a/src/style.ts"), 0, 0);
  assert.equal((await pack("a")).built, true);
  assert.match(machine.read("a/dist/a.js"), /changed/);
});

Deno.test("the plugin commands work on any folder that the user names", async () => {
  using machine = new Machine();
  const dir = join(machine.outside, "my plugin");
  for (
    const args of [["create", "Mine", dir, "--template=panel"], ["validate", dir], ["test", dir], [
      "pack",
      dir,
      "--out-dir=.",
    ]]
  ) {
    const { code, stderr } = await machine.satchel(["plugin", ...args]);
    assert.equal(code, 0, stderr);
  }
  assert.ok(existsSync(join(machine.work, "mine-0.1.0.hpkg")));
  assert.equal((await machine.satchel(["plugin", "validate"])).code, 1);
  assert.equal((await machine.satchel(["plugin", "nope"])).code, 2);
});
