import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { type Machine, SATCHEL } from "../support/machine.ts";

/** The official client, connected to `satchel mcp`. With `elicit`, it can be asked for approval. */
export async function connectMcp(machine: Machine, args: string[], elicit?) {
  const client = new Client({ name: "test", version: "1" }, {
    capabilities: elicit ? { elicitation: {} } : {},
  });
  if (elicit) client.setRequestHandler("elicitation/create", ({ params }) => elicit(params));
  await client.connect(
    new StdioClientTransport({
      command: SATCHEL,
      args: ["mcp", ...args],
      cwd: machine.work,
      env: machine.env,
      stderr: "ignore",
    }),
  );
  return {
    client,
    names: async () => (await client.listTools()).tools.map((tool) => tool.name),
    call: (name: string, args = {}, options?) =>
      client.callTool({ name, arguments: args }, options),
    [Symbol.asyncDispose]: () => client.close(),
  };
}
