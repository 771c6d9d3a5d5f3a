/** The `t` that a test receives. */
import type { Body, Options, Test } from "./tree.ts";

type Call = (...args: unknown[]) => unknown;

/** Sorts the arguments of `test` or `describe`, any of which may be left out. */
export function readArguments(args: unknown[], preset: Options = {}): [string, Options, Body?] {
  const body = args.find((arg) => typeof arg === "function") as Body | undefined;
  const name = args.find((arg) => typeof arg === "string") ?? (body?.name || "<anonymous>");
  return [name, { ...args.find((arg) => typeof arg === "object") as Options, ...preset }, body];
}

export function createContext(test: Test): object {
  const ending = new AbortController();
  let steps = 0;
  test.cleanups.push(() => {
    ending.abort();
    const { plan = steps } = test.options;
    if (plan !== steps) throw new Error(`The plan was ${plan} assertions, but there were ${steps}`);
  });
  const counted = (call: Call) => (...args: unknown[]) => (steps++, call(...args));
  const hook = (name: keyof Test["hooks"]) => (body: Body) => void test.hooks[name].push(body);
  let mock: object | undefined;

  return {
    get name() {
      return test.name;
    },
    signal: ending.signal,
    test: counted((...args) => test.add("test", ...readArguments(args))),
    skip: () => void (test.options.skip = true),
    todo: () => void (test.options.todo = true),
    plan: (count: number) => void (test.options.plan = count),
    diagnostic: (message: unknown) => console.log("# %s", message),
    runOnly() {},
    before: hook("before"),
    after: hook("after"),
    beforeEach: hook("beforeEach"),
    afterEach: hook("afterEach"),
    get assert() {
      const methods = Object.entries(process.getBuiltinModule("node:assert"));
      return Object.fromEntries(methods.map(([name, method]) => [name, counted(method as Call)]));
    },
    get mock() {
      return mock ??= mocksOf(test);
    },
  };
}

/** Deno's one mock tracker, made to undo what this test did when it ends. */
function mocksOf({ cleanups }: Test): object {
  const { mock } = process.getBuiltinModule("node:test");
  const tracked = ["fn", "method", "getter", "setter", "property"].map((name) => [
    name,
    (...args: unknown[]) => {
      const mocked = Reflect.get(mock, name).apply(mock, args);
      cleanups.push(() => mocked.mock.restore());
      return mocked;
    },
  ]);
  return Object.assign(
    Object.create(mock, {
      timers: { get: () => (cleanups.push(() => mock.timers.reset()), mock.timers) },
    }),
    Object.fromEntries(tracked),
  );
}
