/** Runs in the operator's Node: before a script file, or as the main module for inline code. */
import { receiveRequest } from "./request.ts";

const { main, code } = await receiveRequest();
if (code !== undefined) await (await import("./inline_code.ts")).runInlineCode(code, main);
