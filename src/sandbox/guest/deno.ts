/**
 * Runs in the confined Deno: before a script file, or as the main module for inline code.
 * Nothing here is a security boundary.
 */
import { mendFileSystem, offerCommonJsNames } from "./node_compat.ts";
import { receiveRequest } from "./request.ts";
import { runRegisteredTests } from "./test_runner.ts";

const { main, code, args } = await receiveRequest();
Object.defineProperty(Deno, "args", { value: args });
mendFileSystem();
runRegisteredTests();
if (code !== undefined) await (await import("./inline_code.ts")).runInlineCode(code, main);
else if (/\.m?ts$/.test(main)) offerCommonJsNames(main);
