/** Serves any sources of tools to one MCP client. */
import { setTimeout as sleep } from "node:timers/promises";
import {
  type CallToolResult,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type Tool,
} from "@modelcontextprotocol/server";
import type { ToolContext } from "../core/tool.ts";
import { VERSION } from "../core/version.ts";
import { StdioTransport } from "./stdio.ts";

/** A client that asks for any other is offered the first. */
const REVISIONS = ["2025-06-18", "2025-11-25", "2025-03-26", "2024-11-05"];

/** After the input ends, calls get this long to finish, and as long again to stop. */
const GRACE_MS = 5000;
const APPROVAL_TIMEOUT_MS = 600_000;

export interface ToolSource {
  offers(name: string): boolean;
  list(): object[] | Promise<object[]>;
  /** Resolves to an MCP tool result, for a failure too. */
  call(
    name: string,
    args: Record<string, unknown>,
    signal: AbortSignal,
    approve: ToolContext["approve"],
  ): Promise<object>;
  /** The server sets this. A source calls it when its list has changed. */
  onListChanged?: () => void;
}

/** Resolves when standard input has ended and nothing is left running. */
export async function serveMcp(name: string, sources: ToolSource[]): Promise<void> {
  const server = new Server({ name, version: VERSION }, {
    capabilities: { tools: { listChanged: true } },
    supportedProtocolVersions: REVISIONS,
  });
  const running = new Set<Promise<object>>();
  server.onerror = (error) => console.error(`${name}: ${error.message}`);
  for (const source of sources) {
    source.onListChanged = () => server.sendToolListChanged().catch(server.onerror);
  }

  server.setRequestHandler("tools/list", async () => {
    const lists = await Promise.all(sources.map((source) => source.list()));
    return { tools: lists.flat() as Tool[] };
  });
  server.setRequestHandler("tools/call", async ({ params }, { mcpReq: { signal } }) => {
    const source = sources.find((source) => source.offers(params.name));
    if (!source) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `Unknown tool: ${params.name}`);
    }
    const approve = ({ reason }: { reason: string }) => askOperator(server, reason, signal);
    const call = source.call(params.name, params.arguments ?? {}, signal, approve);
    running.add(call);
    return await call.finally(() => running.delete(call)) as CallToolResult;
  });

  const transport = new StdioTransport();
  await server.connect(transport);
  await transport.read();
  await Promise.race([transport.allAnswered(), sleep(GRACE_MS)]);
  // Closing cancels the calls, which then clean up after their scripts.
  await server.close();
  await Promise.race([Promise.allSettled(running), sleep(GRACE_MS)]);
}

/** Only an explicit yes approves. A client without elicitation has nobody to ask. */
async function askOperator(server: Server, message: string, signal: AbortSignal): Promise<boolean> {
  if (!server.getClientCapabilities()?.elicitation) return false;
  try {
    const { action } = await server.elicitInput(
      { message, requestedSchema: { type: "object", properties: {} } },
      { signal, timeout: APPROVAL_TIMEOUT_MS },
    );
    return action === "accept";
  } catch (error) {
    server.onerror?.(error as Error);
    return false;
  }
}
