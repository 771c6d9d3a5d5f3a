/**
 * The `node:test` that scripts get. Under `deno run`, Deno's own runs nothing and exits 0; under
 * `deno test` it passes a test whose `afterEach` fails. Only its mocks are used.
 */
import Module from "node:module";
import { readArguments } from "./context.ts";
import { TEST_API } from "./import_map.ts";
import {
  type Body,
  counts,
  currentScope,
  type Hook,
  type Options,
  Test,
  unfinished,
} from "./tree.ts";

const { log } = console;
const { setTimeout } = globalThis;

let root: Test | undefined;
let isDraining = false;

export function provideNodeTest(): void {
  let api: object | undefined;
  const getApi = () => api ??= createApi();
  Reflect.set(globalThis, Symbol.for(TEST_API), getApi);
  const load = Reflect.get(Module, "_load");
  Reflect.set(
    Module,
    "_load",
    (request: string, ...rest: unknown[]) =>
      request === "node:test" ? getApi() : load(request, ...rest),
  );
  // `Deno.test` does nothing either, and packages that import Deno's `node:test` end up there.
  const denoTest = (...args: unknown[]) => declare("test")(...withSteps(args));
  Object.assign(Deno, { test: Object.assign(denoTest, Deno.test) });
}

function withSteps(args: unknown[]): unknown[] {
  const [name, options, body] = readArguments(args);
  const definition = { name, fn: body, ignore: false, ...options };
  const run = (t: { test(...args: unknown[]): unknown }) =>
    definition.fn?.({ step: (...args: unknown[]) => t.test(...withSteps(args)) }, () => {});
  return [definition.name, { skip: definition.ignore }, run];
}

function createApi(): object {
  const variants = (kind: "suite" | "test") =>
    Object.assign(declare(kind), {
      skip: declare(kind, { skip: true }),
      todo: declare(kind, { todo: true }),
      only: declare(kind),
    });
  const hook = (name: Hook) => (body: Body) => void enclosing().hooks[name].push(body);
  const [test, suite] = [variants("test"), variants("suite")];
  return Object.assign(test, {
    test,
    it: test,
    suite,
    describe: suite,
    before: hook("before"),
    after: hook("after"),
    beforeEach: hook("beforeEach"),
    afterEach: hook("afterEach"),
    mock: process.getBuiltinModule("node:test").mock,
  });
}

function declare(kind: "suite" | "test", preset?: Options) {
  return (...args: unknown[]): Promise<void> => {
    const parent = enclosing();
    const finished = parent.add(kind, ...readArguments(args, preset));
    // A suite's children start only when its body is done, so awaiting one there would never end.
    return parent.kind === "suite" ? Promise.resolve() : finished;
  };
}

function enclosing(): Test {
  const current = currentScope().getStore();
  if (current && current.kind !== "root") return current;
  root ??= begin();
  if (!isDraining) drain(root);
  return root;
}

async function drain(root: Test): Promise<void> {
  isDraining = true;
  // Each pause lets the file go on, to declare its hooks or the tests after an `await`.
  await pause();
  for (let seen = -1; seen !== root.children; await pause()) {
    seen = root.children;
    await root.runChildren();
  }
  await root.runHooks("after");
  root.reportRoot();
  isDraining = false;
}

function pause(): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve));
}

function begin(): Test {
  log("TAP version 13");
  process.on("exit", () => {
    const stuck = [...unfinished].filter((test) => test.children === 0);
    for (const { name } of stuck) log("%s", `not ok - ${name} (it never finished)`);
    counts.fail += stuck.length || unfinished.size;
    log(
      `1..${root!.children}\n# tests ${Object.values(counts).reduce((sum, count) => sum + count)}`,
    );
    for (const [name, count] of Object.entries(counts)) log(`# ${name} ${count}`);
    if (counts.fail > 0) process.exitCode ||= 1;
  });
  return new Test("root");
}
