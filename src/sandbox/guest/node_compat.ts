/** Closes the gaps between confined Deno and what people write for Node. */
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";

type Call = (...args: unknown[]) => unknown;

const STANDARD_STREAMS = new Map<unknown, number>([
  ["/dev/stdin", 0],
  ["/dev/stdout", 1],
  ["/dev/stderr", 2],
]);

export function mendFileSystem(): void {
  // Not an import: that would freeze the named exports before they are replaced.
  const fs = process.getBuiltinModule("node:fs");

  // Deno opens these paths only for a program that has every permission.
  const byDescriptor = (
    [path, ...rest]: unknown[],
  ) => [STANDARD_STREAMS.get(path) ?? path, ...rest];
  for (const name of ["readFileSync", "readFile", "writeFileSync", "appendFileSync"]) {
    adaptArguments(fs, name, byDescriptor);
  }

  // Deno checks the permission on a bare name's empty parent, and fails.
  const absolute = (args: unknown[]) =>
    args.map((path, index) => index < 2 && typeof path === "string" ? resolve(path) : path);
  adaptArguments(fs, "cpSync", absolute);
  adaptArguments(fs, "cp", absolute);
  adaptArguments(fs.promises, "cp", absolute);
}

function adaptArguments(owner: object, name: string, adapt: (args: unknown[]) => unknown[]): void {
  const original: Call = Reflect.get(owner, name);
  Reflect.set(owner, name, { [name]: (...args: unknown[]) => original(...adapt(args)) }[name]);
}

/**
 * TypeScript for `tsx`, and much that models write, mixes `import` with `require`, `__dirname` and
 * `require.main === module`. This gives each of the script's own ES modules those names.
 */
export function offerCommonJsNames(main: string): void {
  const mainModule = { filename: main, exports: {} };
  const names: Record<string, (file: string) => unknown> = {
    __filename: (file) => file,
    __dirname: dirname,
    module: (file) => file === main ? mainModule : { filename: file, exports: {} },
    require: (file) => Object.assign(createRequire(file), { main: mainModule }),
  };
  for (const [name, valueFor] of Object.entries(names)) {
    Object.defineProperty(globalThis, name, {
      configurable: true,
      get: function get() {
        const file = callingFile(get);
        // A package that probes for these names expects Node's answer.
        return file && !file.includes("/node_modules/") ? valueFor(file) : undefined;
      },
      set: (value) => Object.defineProperty(globalThis, name, { value, writable: true }),
    });
  }
}

function callingFile(callee: Call): string | undefined {
  const trace = { stack: "" };
  Error.captureStackTrace(trace, callee);
  const url = /(file:\/\/.+?):\d+:\d+\)?$/m.exec(trace.stack)?.[1];
  return url && fileURLToPath(url);
}
