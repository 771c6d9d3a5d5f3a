/** The client of a relay's own MCP endpoint: stateless, one signed POST for each call. */
import * as z from "zod";
import { messageOf } from "../../core/errors.ts";
import { valueAt } from "../../core/settings.ts";
import { VERSION } from "../../core/version.ts";
import { type HttpAnswer, jsonOf, reasonOf } from "../relay/http.ts";
import type { Relay } from "../relay/relay.ts";

const REVISION = "2026-07-28";
const MAX_TABLE_PAGES = 20;

const META = {
  "io.modelcontextprotocol/protocolVersion": REVISION,
  "io.modelcontextprotocol/clientCapabilities": {},
  "io.modelcontextprotocol/clientInfo": { name: "tinyagent", version: VERSION },
};

const jsonObject = z.record(z.string(), z.unknown());

const listingSchema = z.object({
  name: z.string(),
  title: z.string().optional(),
  description: z.string().optional(),
  inputSchema: jsonObject.catch({ type: "object" }),
  outputSchema: jsonObject.optional().catch(undefined),
  annotations: jsonObject.optional().catch(undefined),
});

const tableSchema = z.object({ tools: z.array(listingSchema), nextCursor: z.string().nullish() });

const resultSchema = z.object({
  content: z.array(z.looseObject({ type: z.string(), text: z.string().optional() })).nullish()
    .transform((blocks) => blocks ?? []),
  structuredContent: z.unknown().transform((value): unknown => value ?? undefined).optional(),
  isError: z.boolean().default(false),
});

export type ToolListing = z.output<typeof listingSchema>;
export type CallResult = z.output<typeof resultSchema>;

/** Its message starts with `permission:`, `transport:` or `relay:`, which tells an agent what to do. */
class RelayToolError extends Error {
  override name = "RelayToolError";
}

export async function listRelayTools(relay: Relay): Promise<ToolListing[]> {
  const tools: ToolListing[] = [];
  let cursor: string | undefined;
  for (let page = 0; page < MAX_TABLE_PAGES; page++) {
    const table = await post(relay, { method: "tools/list", params: { cursor } }, tableSchema);
    tools.push(...table.tools);
    if (!table.nextCursor) break;
    cursor = table.nextCursor;
  }
  return tools;
}

export function callRelayTool(
  relay: Relay,
  params: { name: string; arguments: object },
  signal?: AbortSignal,
): Promise<CallResult> {
  return post(relay, { method: "tools/call", params, signal }, resultSchema);
}

interface Post {
  method: string;
  params: { name?: string; cursor?: string };
  signal?: AbortSignal;
}

async function post<Schema extends z.ZodType>(
  relay: Relay,
  { method, params, signal }: Post,
  schema: Schema,
): Promise<z.output<Schema>> {
  const headers = {
    "Accept": "application/json",
    "MCP-Protocol-Version": REVISION,
    "Mcp-Method": method,
    ...params.name && { "Mcp-Name": params.name },
  };
  const request = { jsonrpc: "2.0", id: 1, method, params: { ...params, _meta: META } };
  let answer: HttpAnswer;
  try {
    answer = await relay.sendJson("/mcp", request, { headers, signal });
  } catch (cause) {
    throw new RelayToolError(`transport: ${messageOf(cause)}`, { cause });
  }
  const json = jsonOf(answer);
  if (!answer.ok || valueAt(json, "error")) {
    const { status } = answer;
    const prefix = [401, 403].includes(status)
      ? "permission"
      : status >= 500
      ? "transport"
      : "relay";
    throw new RelayToolError(`${prefix}: ${reasonOf(answer)} (HTTP ${status})`);
  }
  const result = schema.safeParse(valueAt(json, "result"));
  if (!result.success) throw new RelayToolError("transport: the relay's answer is not MCP");
  return result.data;
}
