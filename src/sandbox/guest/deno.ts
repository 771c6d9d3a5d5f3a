/**
 * Runs in the confined Deno, as the main module that loads the script, or before a script that must
 * be the main module itself. Nothing here is a security boundary.
 */
import { mendFileSystem, offerCommonJsNames } from "./node_compat.ts";
import { provideNodeTest } from "./node_test/api.ts";
import { receiveRequest } from "./request.ts";
import { rehearse, runScriptFile } from "./script_file.ts";
import { throwWithPosition, watchCommonJsCompiler } from "./syntax_errors.ts";

/** A request that is already waiting arrives sooner than this. */
const IDLE_MS = 10;

/** After a clean end, skips freeing the heap piece by piece: the kernel does it at once. */
function exitQuickly(): void {
  const { emit, reallyExit } = process as unknown as Record<
    string,
    (...args: unknown[]) => unknown
  >;
  let hasDrained = false;
  Reflect.set(process, "emit", function (this: unknown, name: unknown, ...args: unknown[]) {
    const heard = emit!.call(this, name, ...args);
    hasDrained ||= name === "beforeExit";
    if (name === "exit" && hasDrained && !args[0] && !process.exitCode) reallyExit!(0);
    return heard;
  });
}

mendFileSystem();
provideNodeTest();
watchCommonJsCompiler();
exitQuickly();

const rehearsal = setTimeout(rehearse, IDLE_MS);
const { main, code, style, args } = await receiveRequest();
clearTimeout(rehearsal);

Object.defineProperty(Deno, "args", { value: args });
if (style === "mixed") offerCommonJsNames(main);
try {
  if (code !== undefined) await (await import("./inline_code.ts")).runInlineCode(code, main);
  else if (import.meta.main) await runScriptFile(main, style === "commonjs");
} catch (error) {
  await throwWithPosition(error);
}
