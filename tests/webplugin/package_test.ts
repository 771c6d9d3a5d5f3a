import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import JSZip from "jszip";
import { UserError } from "../../src/core/errors.ts";
import { parseManifest } from "../../src/webplugin/manifest.ts";
import { readPackage, writePackage } from "../../src/webplugin/package.ts";
import { Machine } from "../support/machine.ts";
import { manifestOf, pluginFiles } from "../support/plugins.ts";
import { SEEDED } from "../support/properties.ts";

const GUEST = {
  manifest: parseManifest(manifestOf({ entry: "dist/demo.js" })).manifest,
  code: "export function activate() {} // é",
};

function zipOf(files: Record<string, unknown>, options = {}) {
  const zip = new JSZip();
  for (const [name, content] of Object.entries(files)) {
    zip.file(name, content, { createFolders: false, ...options[name] });
  }
  return zip.generateAsync({ type: "uint8array", platform: "UNIX", compression: "DEFLATE" });
}

Deno.test("a package that the first release made still opens", async () => {
  const bytes = Deno.readFileSync(join(import.meta.dirname, "format-1.hpkg"));
  assert.deepEqual(await readPackage(bytes), GUEST);
  assert.deepEqual(Buffer.from(await writePackage(GUEST)), Buffer.from(bytes));
});

Deno.test("a damaged package is refused with a message, or is read as it was packed", async () => {
  const packed = await writePackage(GUEST);
  const damage = fc.array(fc.tuple(fc.nat(packed.length - 1), fc.nat(255)), {
    minLength: 1,
    maxLength: 4,
  });
  const property = fc.asyncProperty(damage, fc.nat(3), async (changes, cut) => {
    const bytes = packed.slice(0, packed.length - cut);
    for (const [at, value] of changes) bytes[at] = value;
    const outcome = await readPackage(bytes).catch((error) => error);
    if (!(outcome instanceof UserError)) assert.deepEqual(outcome, GUEST);
  });
  await fc.assert(property, SEEDED);
});

Deno.test("install refuses a bad package, and writes nothing", async () => {
  using machine = new Machine();
  const good = pluginFiles();
  const many = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`f${n}`, ""]));
  const cases = [
    [zipOf({ ...good, "../evil.js": "" }), /leads outside/],
    [zipOf({ ...good, "/evil.js": "" }), /leads outside/],
    [zipOf({ ...good, "a\\..\\evil.js": "" }), /leads outside/],
    [zipOf({ ...good, link: "/etc" }, { link: { unixPermissions: 0o120777 } }), /is a link/],
    [zipOf({ ...good, bomb: new Uint8Array(12e6) }), /unpacks to over/],
    [zipOf({ ...good, ...many }), /over 256 entries/],
    [zipOf(pluginFiles("", { id: "../satchel" })), /plugin\.json is not valid: id/],
    [zipOf(pluginFiles("", { name: "\x1b[2J" })), /control characters/],
    [zipOf({ "plugin.json": good["plugin.json"] }), /has no src\/index\.js/],
    ["hpkg of another kind", /not a web-UI plugin/],
    [new Uint8Array(11e6), /is over 10 MiB/],
  ] as const;
  for (const [content, expected] of cases) {
    machine.write({ "a.hpkg": await content });
    const { code, stderr } = await machine.satchel(["plugin", "install", "a.hpkg"]);
    assert.equal(code, 1);
    assert.match(stderr, expected);
    assert.ok(!existsSync(machine.hermesHome));
  }
});

Deno.test("install shows permissions, asks again for more, and remove undoes it", async () => {
  using machine = new Machine({});
  machine.write({ "config.yaml": "a: 1 # mine\n" }, machine.hermesHome);
  const install = async (changes, ...flags: string[]) => {
    machine.write({
      "a.hpkg": await zipOf({ ...pluginFiles("", changes), "dashboard/x.html": "" }),
    });
    return machine.satchel(["plugin", "install", "a.hpkg", ...flags]);
  };
  assert.match((await install({ permissions: ["storage"] })).stdout, /storage +Keep its own data/);
  const folder = join(machine.hermesHome, "plugins/hpkg-demo");
  assert.deepEqual(readdirSync(`${folder}/dashboard`).sort(), [
    "guest.json",
    "loader.js",
    "manifest.json",
  ]);

  const more = { permissions: ["storage", "fetch"], origins: ["https://a.test"] };
  assert.match((await install(more)).stderr, /also wants fetch, https:\/\/a\.test.*--yes/);
  assert.ok(!machine.read("dashboard/guest.json", folder).includes("a.test"));
  assert.equal((await install(more, "--yes")).code, 0);

  assert.equal((await machine.satchel(["plugin", "remove", "demo"])).code, 0);
  assert.equal(machine.read(machine.config), "a: 1 # mine\n");
  assert.ok(!existsSync(folder));
  assert.match((await machine.satchel(["plugin", "remove", "demo"])).stderr, /No plugin demo/);
});
