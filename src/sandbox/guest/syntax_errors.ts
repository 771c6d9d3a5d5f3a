/** When V8 refuses to compile a script for Deno, the error does not say where. This finds out. */
import Module from "node:module";

type Compile = (this: unknown, source: string, file: string, ...rest: unknown[]) => unknown;

const culprits = new WeakMap<SyntaxError, { source: string; file: string }>();

/** Notes that `error` came of compiling `source`, unless it came of running it. */
export function blame(error: unknown, source: string, file: string): unknown {
  const isFromCompiler = error instanceof SyntaxError &&
    /^.*\n +at (Object\.compileFunction|new SourceTextModule) \(ext:/.test(error.stack ?? "");
  if (isFromCompiler && !culprits.has(error)) culprits.set(error, { source, file });
  return error;
}

export function watchCommonJsCompiler(): void {
  const compile: Compile = Reflect.get(Module.prototype, "_compile");
  const watched: Compile = function (source, file, ...rest) {
    try {
      return compile.call(this, source, file, ...rest);
    } catch (error) {
      throw blame(error, source, file);
    }
  };
  Reflect.set(Module.prototype, "_compile", watched);
}

/** Throws `error`, with its position if it lacked one. */
export async function throwWithPosition(error: unknown): Promise<never> {
  const { source, file } = culprits.get(error as SyntaxError) ?? {};
  if (source === undefined) throw error;
  // A failed import does give a position. Should this text compile, the `throw` ends it at once.
  const module = new Blob([`throw 0;\n${source.replace(/^#!.*/, "")}`], {
    type: "text/javascript",
  });
  const failure = await import(URL.createObjectURL(module)).catch(String);
  const [, line, column] = /:(\d+):(\d+)\s*$/.exec(failure) ?? [];
  if (!line) throw error;
  throw new SyntaxError(
    `${(error as Error).message}\n    at ${file}:${Number(line) - 1}:${column}`,
  );
}
