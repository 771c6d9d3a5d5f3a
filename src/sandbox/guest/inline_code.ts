/** Runs inline code as if it were the file `main`, without writing that file. */
import Module, { createRequire } from "node:module";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import type { Module as VmModule, SourceTextModuleOptions } from "node:vm";
import { offerCommonJsNames } from "./node_compat.ts";
import { blame } from "./syntax_errors.ts";

// Not an import, which the bundle would hoist and make every script wait for.
const vm: typeof import("node:vm") = createRequire(import.meta.url)("node:vm");

type Run = () => unknown;
type Import = (specifier: string, attributes?: object) => Promise<Record<string, unknown>>;

export async function runInlineCode(code: string, main: string): Promise<void> {
  await compile(code.replace(/^\uFEFF?(#!.*)?/, ""), main)();
}

/** Takes the code as JavaScript if it parses as that, and otherwise as TypeScript. */
function compile(code: string, main: string): Run {
  try {
    return compileJavaScript(code, main);
  } catch (error) {
    // Node before 22 has no TypeScript.
    if (!Module.stripTypeScriptTypes) throw error;
    return compileJavaScript(withoutTypes(code, main), main);
  }
}

function withoutTypes(code: string, main: string): string {
  try {
    return Module.stripTypeScriptTypes(code);
  } catch {
    // Stripping keeps every position, but only a transform can handle an enum.
    try {
      return Module.stripTypeScriptTypes(code, { mode: "transform" } as object);
    } catch (error) {
      const { message } = error as Error;
      const [, reason = message, position = "1:1"] =
        /^(?:SyntaxError: )?(.*)\n +at \S+?:(\d+:\d+)$/s.exec(message) ?? [];
      throw new SyntaxError(`${reason}\n    at ${main}:${position}`);
    }
  }
}

function compileJavaScript(source: string, main: string): Run {
  const load = importFrom(main);
  const importModuleDynamically = (specifier: string, _referrer: unknown, attributes: object) =>
    load(specifier, attributes) as Promise<never>;
  try {
    const names = ["exports", "require", "module", "__filename", "__dirname"];
    const body = vm.compileFunction(source, names, { filename: main, importModuleDynamically });
    const module = Object.assign(new Module("."), { filename: main });
    const require = Object.assign(createRequire(main), { main: module });
    return () => body.call(module.exports, module.exports, require, module, main, dirname(main));
  } catch {
    // Not CommonJS, so perhaps an ES module.
  }
  const url = pathToFileURL(main).href;
  const module = compileModule(source, main, {
    identifier: url,
    importModuleDynamically,
    initializeImportMeta: (meta) =>
      Object.assign(meta, { url, main: true, filename: main, dirname: dirname(main) }),
  });
  return async () => {
    offerCommonJsNames(main);
    // One at a time, since imports are evaluated in the order in which they are written.
    let previous = Promise.resolve<VmModule>(module);
    await module.link((specifier, _referrer, { attributes }) =>
      previous = previous.then(() => load(specifier, attributes)).then(asModule)
    );
    await module.evaluate();
  };
}

function compileModule(source: string, main: string, options: SourceTextModuleOptions): VmModule {
  try {
    return new vm.SourceTextModule(source, options);
  } catch (error) {
    throw blame(error, source, main);
  }
}

function asModule(exports: Record<string, unknown>): VmModule {
  return new vm.SyntheticModule(Object.keys(exports), function () {
    for (const [name, value] of Object.entries(exports)) this.setExport(name, value);
  });
}

/** The runtime's own `import()`, as the file `main` would have it. */
function importFrom(main: string): Import {
  const holder = new Module(main) as Module & { _compile(source: string, file: string): void };
  holder._compile(
    "module.exports = (name, attributes) => import(name, { with: attributes })",
    main,
  );
  return (specifier, attributes) =>
    holder.exports(specifier, attributes).catch((error: Error) => {
      // Deno does not say which module it could not read.
      if (!error?.message?.endsWith("(os error 2)")) throw error;
      throw new TypeError(`${error.message}: import '${specifier}'`);
    });
}
