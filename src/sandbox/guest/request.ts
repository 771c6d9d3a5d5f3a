import { Socket } from "node:net";

/** What a script is run with. It travels over the channel, so none of it is in any argv. */
export interface ScriptRequest {
  /** The main module. With `code`, no such file exists. */
  main: string;
  code?: string;
  /** Plainly CommonJS; or perhaps an ES module that uses CommonJS's names too; or neither. */
  style?: "commonjs" | "mixed";
  args: string[];
  env: Record<string, string>;
}

const CHANNEL_DESCRIPTOR = 3;

/** Reads the request from the two-way channel to the supervisor, and applies its arguments. */
export async function receiveRequest(): Promise<ScriptRequest> {
  const channel = new Socket({ fd: CHANNEL_DESCRIPTOR }).setEncoding("utf8");
  // Where the kernel cannot end an orphan, this ends any that is not in a busy loop.
  channel.on("close", () => process.exit(1));
  const request = await new Promise<ScriptRequest>((resolve) => {
    let line = "";
    channel.on("data", (text: string) => {
      line += text;
      if (text.endsWith("\n")) resolve(JSON.parse(line));
    });
  });
  channel.unref();

  process.argv.splice(1, Infinity, request.main, ...request.args);
  // Set after start-up, these are plain data: the loader and the runtime have read theirs.
  Object.assign(process.env, request.env);
  return request;
}
