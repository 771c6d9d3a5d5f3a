/** Tests and suites, which run one at a time and report in TAP as `node file.js` does. */
import { createContext } from "./context.ts";

export type Body = (context: object, done: (error?: unknown) => void) => unknown;
export type Hook = "before" | "after" | "beforeEach" | "afterEach";

export interface Options {
  skip?: unknown;
  todo?: unknown;
  timeout?: number;
  plan?: number;
}

// Taken now, since tests replace these with mocks.
const { log } = console;
const { setTimeout, clearTimeout } = globalThis;

export const counts = { pass: 0, fail: 0, skipped: 0, todo: 0 };
export const unfinished = new Set<Test>();

let scope: import("node:async_hooks").AsyncLocalStorage<Test> | undefined;

/** The test or suite whose code is running, even after an `await`. */
export function currentScope(): NonNullable<typeof scope> {
  return scope ??= new (process.getBuiltinModule("node:async_hooks").AsyncLocalStorage)();
}

export class Test {
  readonly hooks: Record<Hook, Body[]> = { before: [], after: [], beforeEach: [], afterEach: [] };
  readonly cleanups: (() => void)[] = [];
  readonly context: object = createContext(this);
  readonly #indent: string;
  readonly #errors: unknown[] = [];
  readonly #mayStart = Promise.withResolvers<void>();
  #last: Promise<void> = this.#mayStart.promise;
  #definition: unknown;
  #hasFailedChild = false;
  children = 0;

  constructor(
    readonly kind: "root" | "suite" | "test",
    readonly name = "<root>",
    readonly options: Options = {},
    private readonly body?: Body,
    readonly parent?: Test,
  ) {
    this.#indent = parent?.parent ? `${parent.#indent}    ` : "";
  }

  /** Queues a child. A suite's body runs at once, to declare what is in it. */
  add(kind: "suite" | "test", name: string, options: Options, body?: Body): Promise<void> {
    const child = new Test(kind, name, options, body, this);
    const number = ++this.children;
    unfinished.add(child);
    if (kind === "suite" && !options.skip) child.#definition = child.#attempt(body);
    return this.#last = this.#last.then(() => child.#run(number));
  }

  /** Lets the children run, and waits for them and for any that they add. */
  async runChildren(): Promise<void> {
    this.#mayStart.resolve();
    for (let awaited; awaited !== this.#last;) await (awaited = this.#last);
  }

  async runHooks(hook: Hook, of: Test = this): Promise<void> {
    const once = hook === "before" || hook === "after";
    for (const body of once ? of.hooks[hook].splice(0) : of.hooks[hook]) await this.#attempt(body);
  }

  /** Counts and prints the failures of the root's own hooks. */
  reportRoot(): void {
    if (this.#errors.length > 0) this.#report(++this.children);
    this.#errors.length = 0;
  }

  async #run(number: number): Promise<void> {
    await this.parent!.runHooks("before");
    if (this.kind === "suite") {
      await this.#definition;
      await this.runChildren();
      await this.runHooks("after");
    } else if (!this.options.skip) await this.#runTest();
    unfinished.delete(this);
    this.#report(number);
  }

  async #runTest(): Promise<void> {
    const ancestors: Test[] = [];
    for (let above = this.parent; above; above = above.parent) ancestors.push(above);
    for (const above of ancestors.toReversed()) await this.runHooks("beforeEach", above);
    this.#mayStart.resolve();
    if (this.#errors.length === 0) await this.#attempt(this.body);
    await this.runChildren();
    for (const above of ancestors) await this.runHooks("afterEach", above);
    await this.runHooks("after");
    for (const cleanup of this.cleanups.reverse()) await this.#attempt(() => cleanup());
  }

  async #attempt(body: Body | undefined): Promise<void> {
    const { promise, resolve, reject } = Promise.withResolvers<unknown>();
    const { timeout = Infinity } = this.options;
    const late = () => reject(new Error(`The test timed out after ${timeout} ms`));
    const timer = timeout < Infinity ? setTimeout(late, timeout) : undefined;
    try {
      const done = (error?: unknown) => error ? reject(error) : resolve(undefined);
      const result = currentScope().run(this, () => body?.call(this.context, this.context, done));
      const takesCallback = this.kind === "test" && (body?.length ?? 0) > 1;
      Promise.resolve(result).then(takesCallback ? undefined : resolve, reject);
      await promise;
    } catch (error) {
      this.#errors.push(error);
    } finally {
      clearTimeout(timer);
    }
  }

  #report(number: number): void {
    const { skip, todo } = this.options;
    const hasOwnFailure = this.#errors.length > 0;
    const failed = (hasOwnFailure || this.#hasFailedChild) && !todo;
    if (failed && this.parent) this.parent.#hasFailedChild = true;
    // Whatever has children is not a test of its own, unless it is what failed.
    if (hasOwnFailure && !todo) counts.fail++;
    else if (this.kind === "test" && this.children === 0) {
      counts[skip ? "skipped" : todo ? "todo" : "pass"]++;
    }

    const title = this.name.replace(/\s+/g, " ") + (skip ? " # SKIP" : todo ? " # TODO" : "");
    if (this.children > 0 && this.parent) log(`${this.#indent}    1..${this.children}`);
    log("%s", `${this.#indent}${failed ? "not ok" : "ok"} ${number} - ${title}`);
    for (const error of this.#errors) {
      log("%s", describe(error).replace(/^/gm, `${this.#indent}  # `));
    }
  }
}

function describe(error: unknown): string {
  const text = error instanceof Error ? error.stack ?? error.message : Deno.inspect(error);
  return text.replace(/\n\s+at .*(\b(ext|node):|guest-deno\.mjs|<anonymous>\)$).*/gm, "");
}
