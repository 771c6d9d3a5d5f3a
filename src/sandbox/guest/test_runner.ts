/**
 * Deno's `node:test` hands each test to `Deno.test`, which `deno run` ignores: a failing file would
 * exit 0. This takes its place and reports in TAP, as `node file.js` does. Unlike a switch to
 * `deno test`, it needs no guess about which scripts hold tests.
 */

interface Definition {
  name: string;
  ignore?: boolean;
  fn(context: { name: string; step(...args: unknown[]): Promise<boolean> }): unknown;
}

// Taken now, since tests replace these with mocks.
const { log } = console;
const { setTimeout } = globalThis;

const counts = { pass: 0, fail: 0, skipped: 0 };
const unfinished = new Set<Definition>();

/** The tests of one level, which run one after another. */
class Level {
  size = 0;
  failed = false;
  done: Promise<unknown>;

  constructor(private readonly indent: string, start: Promise<unknown> = Promise.resolve()) {
    this.done = start;
  }

  add(args: unknown[]): Promise<boolean> {
    const test = definitionOf(args);
    const number = ++this.size;
    unfinished.add(test);
    const passed = this.done.then(() => this.run(test, number));
    this.done = passed;
    return passed;
  }

  private async run(test: Definition, number: number): Promise<boolean> {
    const steps = new Level(`${this.indent}    `);
    let failure: string | undefined;
    try {
      if (!test.ignore) await test.fn({ name: test.name, step: (...args) => steps.add(args) });
    } catch (error) {
      failure = describe(error);
    }
    await steps.done;
    unfinished.delete(test);

    const passed = failure === undefined && !steps.failed;
    if (!passed) this.failed = true;
    // A suite is not a test of its own, unless it is what failed.
    if (failure !== undefined) counts.fail++;
    else if (steps.size === 0) counts[test.ignore ? "skipped" : "pass"]++;

    const title = `${test.name.replace(/\s+/g, " ")}${test.ignore ? " # SKIP" : ""}`;
    if (steps.size > 0) log(`${steps.indent}1..${steps.size}`);
    log("%s", `${this.indent}${passed ? "ok" : "not ok"} ${number} - ${title}`);
    if (failure !== undefined) log("%s", failure.replace(/^/gm, `${this.indent}  # `));
    return passed;
  }
}

/** Accepts a definition, or the shorter forms that a direct call of `Deno.test` may take. */
function definitionOf(args: unknown[]): Definition {
  const parts = args.map((arg) =>
    typeof arg === "string" ? { name: arg } : typeof arg === "function" ? { fn: arg } : arg
  );
  return Object.assign({ name: "<anonymous>" }, ...parts);
}

function describe(error: unknown): string {
  const text = error instanceof Error ? error.stack ?? error.message : Deno.inspect(error);
  return text.replace(/\n\s+at .*(\b(ext|node):|guest-deno\.mjs|<anonymous>\)$).*/gm, "");
}

export function runRegisteredTests(): void {
  let top: Level | undefined;
  const register = (...args: unknown[]) => void (top ??= begin()).add(args);
  Object.assign(Deno, { test: Object.assign(register, Deno.test) });
}

function begin(): Level {
  // The wait lets the file finish, so that hooks declared after a test still apply to it.
  const top = new Level("", new Promise((resolve) => setTimeout(resolve)));
  log("TAP version 13");
  process.on("exit", () => {
    for (const { name } of unfinished) log("%s", `not ok - ${name} (it never finished)`);
    counts.fail += unfinished.size;
    log(`1..${top.size}\n# tests ${counts.pass + counts.fail + counts.skipped}`);
    for (const [name, count] of Object.entries(counts)) log(`# ${name} ${count}`);
    if (counts.fail > 0) process.exitCode ||= 1;
  });
  return top;
}
