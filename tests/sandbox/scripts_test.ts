import assert from "node:assert/strict";
import { join } from "node:path";
import { testOnBothPaths } from "../support/both_paths.ts";
import { Machine } from "../support/machine.ts";

const PROJECT = {
  "node_modules/old/index.js": "exports.old = 1",
  "node_modules/new/package.json": '{"name": "new", "type": "module", "exports": "./main.js"}',
  "node_modules/new/main.js": "export const fresh = 2",
  "lib/typed.ts": "export const typed: number = 3",
  "lib/helper.js": 'if (require.main === module) throw "not main"; exports.helper = 4',
};
const COMMON_JS = `const path = require("path"); const { old } = require("old");
  const { helper } = require("./lib/helper");
  if (require.main === module) console.log(old + helper + 5, path.basename(__dirname), process.argv.slice(2));`;
const ES_MODULE = `import path from "node:path"; import { fileURLToPath } from "node:url";
  import { old } from "old"; import { fresh } from "new"; import { typed } from "./lib/typed";
  const { helper } = await import("./lib/helper.js");
  if (import.meta.main && process.argv[1] === fileURLToPath(import.meta.url)) {
    console.log(old + fresh + typed + helper, path.basename(import.meta.dirname), process.argv.slice(2));
  }`;
const MIXED = `import path from "path"; import { typed } from "./lib/typed.js";
  enum Size { Six = 6 } const { old }: { old: number } = require("old");
  if (require.main === module) console.log(old + typed + Size.Six, path.basename(__dirname), process.argv.slice(2));`;

testOnBothPaths(
  "scripts run as they are written for Node, from a file or inline",
  async (Machine, t) => {
    using machine = new Machine(PROJECT);
    const sources = {
      "common.js": COMMON_JS,
      "async.js": `(async () => await 1)(); ${COMMON_JS}`,
      "awaiting.js": `await 1; ${COMMON_JS}`,
      "common.cjs": COMMON_JS,
      "common.ts": `const n: number = 1; ${COMMON_JS}`,
      "module.js": ES_MODULE,
      "module.mjs": ES_MODULE,
      "module.ts": `interface A {} ${ES_MODULE}`,
      "mixed.ts": MIXED,
      "saved on Windows é.js": `\uFEFF${COMMON_JS.replaceAll("\n", "\r\n")}`,
      "-shebang#?%41.js": `#!/usr/bin/env node\n${COMMON_JS}`,
    };
    machine.write(sources);
    const args = ["--allow-all", "a b", 7];
    for (const [file, code] of Object.entries(sources)) {
      await t.step(file, async () => {
        const printed = await Promise.all(
          [{ file, args }, { code, args }].map((a) => machine.print(a)),
        );
        assert.deepEqual(printed, Array(2).fill('10 work [ "--allow-all", "a b", "7" ]'));
      });
    }
  },
);

Deno.test("a package.json above the working directory sets the module type", async () => {
  using machine = new Machine({ "a.js": "console.log(typeof require)" });
  machine.write({ "package.json": '{"type": "module"}' }, machine.root);
  assert.equal(await machine.print({ file: "a.js" }), "undefined");
});

Deno.test("a result has every promised field", async () => {
  using machine = new Machine();
  const result = await machine.js({
    code: "console.log(1); console.error(2); process.exitCode = 7",
  });
  const { duration_ms, confinement, ...details } = result.details;
  assert.deepEqual(details, {
    exit_code: 7,
    stdout: "1\n",
    stderr: "2\n",
    stdout_truncated: false,
    stderr_truncated: false,
    timed_out: false,
    warm: false,
    refusals: [],
  });
  assert.equal(typeof duration_ms, "number");
  assert.deepEqual([confinement.runtime, confinement.workdir], ["deno", machine.work]);
  assert.match(result.error, /^The script exited with code 7\./);
});

testOnBothPaths("stdin is the caller's text, and otherwise empty", async (Machine) => {
  using machine = new Machine();
  const stdin = "é\n".repeat(100_000);
  for (
    const code of [
      'console.log(require("fs").readFileSync(0, "utf8").length)',
      'import { readFileSync } from "fs"; console.log(readFileSync("/dev/stdin", "utf8").length)',
      'let n = 0; for await (const s of process.stdin.setEncoding("utf8")) n += s.length; console.log(n)',
    ]
  ) {
    assert.equal(await machine.print({ code, stdin }), "200000");
    assert.equal(await machine.print({ code }), "0");
  }
  assert.equal(await machine.print({ code: "console.log(1)", stdin: stdin.repeat(10) }), "1");
});

Deno.test("cwd picks where a script starts, within the same grant", async () => {
  using machine = new Machine({
    "data": "top",
    "sub/a.js": 'console.log(process.cwd(), require("fs").readFileSync("../data", "utf8"))',
  });
  for (const file of ["a.js", "sub/a.js"]) {
    assert.equal(await machine.print({ file, cwd: "sub" }), `${join(machine.work, "sub")} top`);
  }
});

testOnBothPaths("an error points at the script's own line", async (Machine) => {
  using machine = new Machine();
  const cases = [
    ["throw.js", "\n\nnull.x", /TypeError: Cannot read.*:3:\d+\)/],
    ["syntax.js", "\nfoo bar", /SyntaxError.*:2:5\)/],
    ["twice.js", "const a = 1;\nconst a = 2;", /SyntaxError.*:2:7\)/],
    ["reject.mjs", 'await 1;\nPromise.reject(new Error("late"))', /Error: late.*:2:\d+\)/],
    ["typed.ts", 'interface A {\n  a: 1\n}\nthrow new Error("x")', /Error: x.*:4:7\)/],
    ["missing.js", '\nrequire("fs").readFileSync("nope")', /ENOENT.*:2:\d+\)\.$/],
  ] as const;
  for (const [file, code, expected] of cases) {
    machine.write({ [file]: code });
    const [onDisk, inline] = await Promise.all([machine.js({ file }), machine.js({ code })]);
    for (const [{ error }, name] of [[onDisk, file], [inline, "inline-code.js"]]) {
      assert.match(error, expected);
      assert.ok(error.includes(`(${name}:`), error);
    }
  }
});

testOnBothPaths("node:test files run, and fail when a test does", async (Machine) => {
  const header = `const { test, describe, it, beforeEach, after } = require("node:test");
    const assert = require("node:assert");\n`;
  using machine = new Machine({
    "pass.js": `${header} let n = 0;
      describe("suite", () => { beforeEach(() => n++); it("a", () => assert.equal(n, 1)); it.skip("b"); });
      test("timers", (t) => { t.mock.timers.enable(); });
      const own = { f: () => 1 };
      test("mocks", (t) => { t.mock.method(own, "f", () => 2); t.plan(1); t.assert.equal(own.f(), 2); });
      test("undoes them", () => new Promise((ok) => setTimeout(ok, assert.equal(own.f(), 1))));
      describe("late", async () => { let m = 0; await 0; beforeEach(() => m++); await it("c", () => assert.ok(m)); });
      describe("empty", () => {}); test("d", (t) => t.skip());
      test("callback", (t, done) => done());
      after(() => console.log("cleaned"));`,
    "fail.js": `${header}test("sum", () => assert.equal(1 + 1, 3)); test("fine", () => {});`,
    "nested.mjs": `import test from "node:test";
      await test("outer", async (t) => { await t.test("inner", () => { throw new Error("x"); }); });`,
    "hook.js":
      `${header} describe("s", () => { beforeEach(() => { throw 1; }); it("a", () => {}); });`,
    "each.mjs":
      `import { afterEach, it } from "node:test"; afterEach(() => { throw 1; }); it("a", () => {});`,
    "last.js": `${header} test.skip("a"); test("b", () => {}); after(() => { throw 1; });`,
    "slow.js":
      `${header} test("a", { timeout: 5 }, () => new Promise((ok) => setTimeout(ok, 500)));`,
    "deno.ts": 'Deno.test("a", (t) => t.step("b", () => { throw 1; }))',
    "stuck.js": `${header} test("stuck", () => new Promise(() => {}));`,
    "indirect.js": 'require("./fa" + "il.js")',
  });
  assert.match(
    await machine.print({ file: "pass.js" }),
    /cleaned[^]*# pass 6\n# fail 0\n# skipped 2/,
  );
  for (
    const file of [
      "fail.js",
      "nested.mjs",
      "hook.js",
      "each.mjs",
      "last.js",
      "slow.js",
      "deno.ts",
      "stuck.js",
      "indirect.js",
    ]
  ) {
    assert.match((await machine.js({ file })).error, /code 1: 1 of its tests failed/, file);
  }
  assert.match(
    (await machine.js({ file: "fail.js" })).details.stdout,
    /not ok 1 - sum[^]*fail\.js:3:/,
  );
});

Deno.test("a mistake in the call is a result that names it", async () => {
  using machine = new Machine({ "a.py": "", "a.js": "" });
  machine.write({ "wide.js": Buffer.from("\uFEFFconsole.log(1)", "utf16le") });
  const cases = [
    [{}, /either file .* or code/],
    [{ file: "a.js", code: "1" }, /not both/],
    [{ file: "nope.js" }, /There is no file .*nope\.js/],
    [{ file: "a.py" }, /must end in \.js/],
    [{ file: "wide.js" }, /UTF-16/],
    [{ file: "a\0.js" }, /file: .*NUL/],
    [{ code: "", cwd: "a.js" }, /not a directory/],
    [{ code: "", timeout: -1, args: "x" }, /args: expected array.*timeout: /],
    [{ code: "", env: { "A=B": "" } }, /env: .*name/],
    [{ code: "", allow_net: ["a.test,b.test"] }, /allow_net\.0: .* is not a host/],
    [{ code: "", allow_net: ["unix:80"] }, /is not a host/],
    [{ code: "", node_binary: "/bin/sh" }, /Unrecognized key: "node_binary"/],
    [[], /expected object/],
  ] as const;
  for (const [args, expected] of cases) assert.match((await machine.js(args)).error, expected);
  assert.equal((await machine.js({ file: "a.js", code: "", cwd: null, args: null })).ok, true);
});

Deno.test("a mistake in the settings is a result that names it", async () => {
  using machine = new Machine();
  machine.configure({ memory_mb: "lots", allow_read: ["relative"] });
  assert.match(
    (await machine.js({ code: "" })).error,
    /config\.yaml: allow_read\.0: .*memory_mb: /,
  );
});
