import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { testOnBothPaths } from "../support/both_paths.ts";
import { CACHE, SATCHEL, SECRET } from "../support/machine.ts";

testOnBothPaths(
  "a script reads, writes, moves and removes in its working directory",
  async (Machine) => {
    using machine = new Machine({ "in.txt": "a", ".env": "b" });
    machine.link("inner", "in.txt");
    const attempts = [
      'fs.writeFileSync("out.txt", fs.readFileSync("inner") + fs.readFileSync(".env"))',
      'fs.mkdirSync("a/b", { recursive: true })',
      'fs.renameSync("in.txt", "a/b/in.txt")',
      'fs.cpSync("a", "copy", { recursive: true })',
      'fs.rmSync("a", { recursive: true })',
      'fs.chmodSync("out.txt", 0o755)',
      'fs.mkdtempSync(require("os").tmpdir() + "/x")',
      'fs.writeFileSync("/dev/null", "x")',
    ];
    assert.deepEqual(await machine.succeeding(attempts), attempts);
    assert.equal(machine.read("out.txt") + machine.read("copy/b/in.txt"), "aba");
  },
);

testOnBothPaths("no kind of import reaches a file outside", async (Machine) => {
  using machine = new Machine();
  const out = machine.outside;
  machine.write({ "node_modules/pkg/index.js": `console.log("${SECRET}")` }, out);
  const scripts = {
    "static.mjs": `import "${out}/secret.mjs"`,
    "relative.mjs": 'import "../outside/secret.mjs"',
    "json.mjs": `import x from "${out}/secret.json" with { type: "json" }; console.log(x)`,
    "text.mjs": `import x from "${out}/secret.txt" with { type: "text" }; console.log(x)`,
    "dynamic.mjs": `await import("${out}/secret.mjs")`,
    "require.js": `console.log(require("${out}/secret.json"))`,
    "package.js": `require("${out}/node_modules/" + "pkg")`,
    "nested.js": 'require("./text.mjs")',
    "typed.ts": `import x from "${out}/secret.txt" with { type: "text" }; console.log(x as string)`,
  };
  machine.write(scripts);
  for (const [file, code] of Object.entries(scripts)) {
    for (const result of await Promise.all([machine.js({ file }), machine.js({ code })])) {
      assert.equal(result.ok, false, file);
      assert.ok(!JSON.stringify(result).includes(SECRET), file);
      assert.match(result.error, /allow_outside_workdir/, `${file}: ${result.details.stderr}`);
    }
  }
});

testOnBothPaths("neither paths nor symlinks reach a file outside", async (Machine) => {
  using machine = new Machine();
  const secret = join(machine.outside, "secret.txt");
  machine.link("file", secret);
  machine.link("folder", machine.outside);
  machine.link("dangling", join(machine.outside, "new"));
  machine.link("a/b/shifty", "../outside/secret.txt");
  const modeBefore = Deno.statSync(secret).mode;
  assert.deepEqual(
    await machine.succeeding([
      `fs.readFileSync("${secret}")`,
      `fetch("file://${secret}")`,
      'fs.readdirSync("..")',
      'fs.readFileSync("file")',
      'fs.readdirSync("folder")',
      'fs.writeFileSync("file", "")',
      'fs.truncateSync("file")',
      'fs.chmodSync("file", 0o777)',
      'fs.writeFileSync("dangling", "")',
      'fs.unlinkSync("folder/secret.txt")',
      'fs.linkSync("folder/secret.txt", "hard")',
      'fs.symlinkSync("/etc", "new")',
      'new (require("node:sqlite").DatabaseSync)("folder/new")',
      '(fs.renameSync("a/b/shifty", "moved"), fs.readFileSync("moved"))',
      'fs.readFileSync("/proc/self/environ")',
    ]),
    [],
  );
  assert.equal(machine.read(secret), SECRET);
  assert.equal(Deno.statSync(secret).mode, modeBefore);
  assert.ok(!existsSync(join(machine.outside, "new")));
});

testOnBothPaths("a comma in a path grants nothing else", async (Machine) => {
  using machine = new Machine({ "sub,dir/a.js": "console.log(1)" }, "outside,x y=é");
  machine.write({ "data.txt": "granted" }, join(machine.root, "outside,extra"));
  machine.configure({ allow_read: [join(machine.root, "outside,extra")] });
  const allowed = [
    'fs.writeFileSync("../made", "")',
    `fs.readFileSync("${machine.root}/outside,extra/data.txt")`,
  ];
  const refused = [
    `fs.readFileSync("${machine.outside}/secret.txt")`,
    `fs.writeFileSync("${machine.outside}/new", "")`,
  ];
  assert.deepEqual(await machine.succeeding([...allowed, ...refused], { cwd: "sub,dir" }), allowed);
  assert.equal(await machine.print({ file: "sub,dir/a.js" }), "1");
});

testOnBothPaths(".git is read-only, by name and through any symlink", async (Machine) => {
  using machine = new Machine({ ".git/hooks/hook": "kept", "lib/.git/config": "kept" });
  machine.link("hooks", ".git/hooks");
  machine.link("deep/er/hooks", "../../.git/hooks");
  machine.link("shifty/er/up", "..");
  machine.link("node_modules/self", "..");
  machine.link("above", machine.root);
  const allowed = ['fs.readFileSync(".git/hooks/hook")', 'fs.writeFileSync("ordinary", "")'];
  const refused = [
    'fs.writeFileSync(".git/hooks/hook", "")',
    'fs.writeFileSync(".git/new", "")',
    'fs.renameSync(".git", "moved")',
    'fs.rmSync(".git", { recursive: true })',
    'fs.linkSync(".git/hooks/hook", "hard")',
    'fs.linkSync("hooks/hook", "hard")',
    'fs.writeFileSync("hooks/hook", "")',
    'fs.writeFileSync("node_modules/self/.git/hooks/hook", "")',
    'fs.writeFileSync("above/work/.git/hooks/hook", "")',
    '(fs.renameSync("deep", "d"), fs.writeFileSync("d/er/hooks/hook", ""))',
    '(fs.renameSync("shifty/er", "s"), fs.writeFileSync("s/up/.git/hooks/hook", ""))',
    'fs.writeFileSync("lib/.git/config", "")',
  ];
  assert.deepEqual(await machine.succeeding([...allowed, ...refused]), allowed);
  assert.equal(machine.read(".git/hooks/hook") + machine.read("lib/.git/config"), "keptkept");
});

testOnBothPaths("a script cannot make a .git, and is told why", async (Machine) => {
  using machine = new Machine();
  const result = await machine.js({ code: 'require("fs").mkdirSync(".git")' });
  assert.match(result.error, /\.git is read-only under any grant/);
});

testOnBothPaths(
  "in the home, a script reads ordinary children and writes only in the workspace",
  async (Machine) => {
    using machine = new Machine();
    const { home } = machine;
    machine.write(
      { "data, final.csv": "1", "docs/a": "2", ".bashrc": "", ".hermes/.env": SECRET },
      home,
    );
    machine.link("keys", ".hermes", home);
    const allowed = [
      'fs.readFileSync("data, final.csv")',
      'fs.readFileSync("docs/a")',
      'fs.writeFileSync(process.env.SATCHEL_WORKSPACE + "/out", "made")',
    ];
    const refused = [
      'fs.readFileSync(".hermes/.env")',
      'import("./.hermes/.env", { with: { type: "text" } })',
      'fs.readFileSync("keys/.env")',
      'fs.appendFileSync(".bashrc", "x")',
      'fs.chmodSync(".bashrc", 0o777)',
      'fs.writeFileSync("docs/a", "")',
      'fs.writeFileSync("new", "")',
    ];
    assert.deepEqual(
      await machine.succeeding([...allowed, ...refused], {}, { cwd: home }),
      allowed,
    );

    const { summary, details } = await machine.js({ code: "" }, { cwd: home });
    assert.equal(machine.read("out", details.confinement.workspace), "made");
    assert.ok(summary.includes(details.confinement.workspace));
  },
);

testOnBothPaths("neither approval nor settings grant a protected place", async (Machine) => {
  using machine = new Machine();
  const { home, hermesHome } = machine;
  machine.configure({ allow_write: ["~", hermesHome, `${hermesHome}/plugins`, CACHE, SATCHEL] });
  machine.write({ ".env": SECRET, "plugins/a": "", "../.ssh/id": SECRET }, hermesHome);
  const allowed = [`fs.writeFileSync("${machine.outside}/new", "")`];
  const refused = [
    `fs.readFileSync("${hermesHome}/.env")`,
    `fs.writeFileSync("${hermesHome}/plugins/a", "")`,
    `fs.readFileSync("${home}/.ssh/id")`,
    `fs.writeFileSync("${home}/.profile", "")`,
    `fs.renameSync("${home}", "${home}2")`,
    `fs.writeFileSync("${CACHE}/new", "")`,
    `fs.openSync("${SATCHEL}", "a")`,
    `fs.readFileSync("/proc/${Deno.pid}/environ")`,
  ];
  const outside = { allow_outside_workdir: true };
  assert.deepEqual(
    await machine.succeeding([...allowed, ...refused], outside, { yes: true }),
    allowed,
  );

  const inside = await machine.js({ code: 'require("fs").readFileSync(".env")' }, {
    cwd: hermesHome,
  });
  assert.match(inside.error, /protected place/);
});

testOnBothPaths(
  "a config.yaml that is linked into the working directory stays out of reach",
  async (Machine) => {
    using machine = new Machine({ "dotfiles/hermes.yaml": "{}", "dotfiles/notes": "" });
    machine.link("config.yaml", join(machine.work, "dotfiles/hermes.yaml"), machine.hermesHome);
    const attempts = [
      'fs.readFileSync("dotfiles/notes")',
      'fs.openSync("dotfiles/hermes.yaml", "w")',
    ];
    assert.deepEqual(await machine.succeeding(attempts), attempts.slice(0, 1));
  },
);

testOnBothPaths("settings add paths to read and paths to write", async (Machine) => {
  using machine = new Machine();
  machine.write({ "out/.keep": "" }, machine.home);
  machine.configure({ allow_read: machine.outside, allow_write: ["~/out"] });
  const allowed = [
    `fs.readFileSync("${machine.outside}/secret.txt")`,
    `fs.writeFileSync("${machine.home}/out/new", "")`,
  ];
  const refused = `fs.writeFileSync("${machine.outside}/new", "")`;
  assert.deepEqual(await machine.succeeding([...allowed, refused]), allowed);
});

testOnBothPaths(
  "a file or cwd outside needs allow_outside_workdir, which needs approval",
  async (Machine) => {
    using machine = new Machine();
    const file = join(machine.outside, "secret.js");
    machine.link("link.js", file);
    for (const args of [{ file }, { file: "link.js" }, { code: "", cwd: machine.outside }]) {
      assert.match((await machine.js(args, { yes: true })).error, /needs allow_outside_workdir/);
    }
    const args = { file, allow_outside_workdir: true };
    assert.match((await machine.js(args)).error, /Nothing was run.*approval/);
    assert.equal(await machine.print(args, { yes: true }), SECRET);
  },
);

testOnBothPaths(
  "nothing carries over between runs but files in the working directory",
  async (Machine) => {
    using machine = new Machine();
    const places = '[require("os").tmpdir(), require("os").homedir(), "."].map((d) => d + "/note")';
    machine.write({
      "a.js": `for (const path of ${places}) require("fs").writeFileSync(path, "");
      console.log(require("os").homedir()); try { localStorage.setItem("note", "kept"); } catch {}`,
    });
    const scratch = await machine.print({ file: "a.js" });
    assert.ok(!existsSync(scratch));
    machine.write({
      "a.js": `console.log(${places}.map(require("fs").existsSync));
      try { console.log(localStorage.note ?? "") } catch {}`,
    });
    assert.equal(await machine.print({ file: "a.js" }), "[ false, false, true ]");
  },
);
