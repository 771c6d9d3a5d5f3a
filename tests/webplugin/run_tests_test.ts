import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { Machine } from "../support/machine.ts";
import { NODE, testNeeding } from "../support/needs.ts";
import { pluginFiles } from "../support/plugins.ts";
import { VITEST } from "../support/setup.ts";

const HEADER = 'import test from "node:test"; import fs from "node:fs";';

Deno.test("no tests is not a pass, and neither is a skipped one", async () => {
  using machine = new Machine(pluginFiles());
  for (const files of [{}, { "tests/a.js": "" }, { "b.test.js": `${HEADER} test.skip("a")` }]) {
    machine.write(files);
    assert.match((await machine.tool("test_plugin", {})).error, /No test ran/);
  }
  assert.match(
    (await machine.tool("test_plugin", { runner: "vitest" })).error,
    /npm install -D vitest/,
  );
});

Deno.test("node tests are confined, and a failure or a crash is counted and shown", async () => {
  using machine = new Machine({
    ...pluginFiles(),
    "tests/a.test.js": `${HEADER} test("escapes", () => fs.readFileSync("../outside/secret.txt"));`,
    "tests/b.test.js": "throw new Error('crashed')",
    "tests/c.test.js": `${HEADER} test("noisy", () => console.log("x".repeat(100_000)));`,
  });
  const { ok, details } = await machine.tool("test_plugin", { runner: "node" });
  assert.deepEqual([ok, details.exit_code], [false, 1]);
  assert.deepEqual(details.counts, { passed: 1, failed: 2, skipped: 0, total: 3 });
  assert.match(details.output_tail, /not ok 1 - escapes[^]*crashed/);
  assert.ok(details.output_tail.length <= 8000);
});

testNeeding("Node", "Vitest", "Landlock")(
  "the project's vitest runs under the kernel layer",
  async () => {
    using machine = new Machine({ "package.json": "{}" });
    const { details: { dir } } = await machine.tool("create_plugin", {
      name: "a",
      template: "panel",
    });
    cpSync(VITEST, join(dir, "node_modules"), { recursive: true, verbatimSymlinks: true });
    const tests = machine.read("tests/index.test.ts", dir).replace("node:test", "vitest");
    const run = (more: string) => {
      machine.write({ "tests/index.test.ts": `${tests}\nimport fs from "node:fs"; ${more}` }, dir);
      return machine.tool("test_plugin", { dir }, { env: { PATH: dirname(NODE) } });
    };
    const passing = await run("");
    assert.ok(passing.ok, JSON.stringify(passing));
    assert.deepEqual([passing.details.runner, passing.details.counts.passed], ["vitest", 2]);

    const { details } = await run(
      `test("escapes", () => fs.readFileSync("${machine.outside}/secret.txt"))`,
    );
    assert.deepEqual([details.exit_code, details.counts.failed], [1, 1]);
    assert.match(details.output_tail, /EACCES/);
  },
);

Deno.test("a plugin that imports CSS or uses JSX is tested as it is built", async () => {
  using machine = new Machine({
    ...pluginFiles('import css from "./a.css"; export const activate = () => <p>{css}</p>', {
      entry: "src/index.tsx",
    }),
    "src/a.css": "p {}",
    "tsconfig.json": '{"compilerOptions": {"jsx": "react-jsx", "jsxImportSource": "tiny"}}',
    "node_modules/tiny/jsx-runtime.js": "export const jsx = (tag, { children }) => tag + children",
    "tests/a.test.ts":
      `${HEADER} import assert from "node:assert"; import { activate } from "../src/index.tsx";
      test("a", () => assert.equal(activate(), "pp {}"));`,
  });
  const { ok, details } = await machine.tool("test_plugin", {});
  assert.ok(ok, details.output_tail);
});
