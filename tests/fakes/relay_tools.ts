/** The fake relay's own MCP endpoint. */

const REVISION = "2026-07-28";

export const toolValue = (value) => ({
  content: [{ type: "text", text: JSON.stringify(value) }],
  structuredContent: value,
});

const toolFailure = (text, structuredContent?) => (
  { content: [{ type: "text", text }], structuredContent, isError: true }
);

/** A few of the real tools, by name. A test may add its own, or replace one. */
export function defaultTools(relay) {
  const write = (draftOf) => (args) => {
    if (!args.event) {
      return toolValue({ unsigned: { created_at: relay.rules.now(), ...draftOf(args) } });
    }
    const receipt = relay.publish(args.event);
    if (receipt.accepted) return toolValue(receipt);
    return toolFailure(`The relay rejected the event: ${receipt.message}`, receipt);
  };
  return {
    publish_event: ({ event }) => toolValue(relay.publish(event)),
    post_message: write(({ room, content }) => ({ kind: 9, tags: [["h", room]], content })),
    read_room: ({ id }) =>
      relay.rules.rooms.includes(id)
        ? toolValue({ id, messages: relay.find({ "#h": [id] }) })
        : toolFailure(`not found: room ${id}`),
    list_rooms: () => toolValue({ rooms: relay.rules.rooms.map((id) => ({ id })) }),
  };
}

export async function answerMcp(tools, headers: Headers, { id, method, params }) {
  const fault = (status, code, message) =>
    Response.json({ jsonrpc: "2.0", id, error: { code, message } }, { status });
  const success = (result) =>
    Response.json({ jsonrpc: "2.0", id, result: { ...result, resultType: "complete", _meta: {} } });

  if (headers.get("MCP-Protocol-Version") !== REVISION) return fault(400, -32022, "bad version");
  if (headers.get("Mcp-Method") !== method || headers.get("Mcp-Name") !== (params.name ?? null)) {
    return fault(400, -32020, "header mismatch");
  }
  if (params._meta?.["io.modelcontextprotocol/protocolVersion"] !== REVISION) {
    return fault(400, -32602, "missing _meta");
  }
  if (method === "tools/list") {
    const inputSchema = { type: "object", properties: { room: {}, content: {}, id: {} } };
    const list = Object.keys(tools).map((name) => ({ name, description: name, inputSchema }));
    return success({ tools: list });
  }
  if (method !== "tools/call") return fault(404, -32601, "method not found");
  if (!tools[params.name]) return fault(400, -32602, `Unknown tool: ${params.name}`);
  return success(await tools[params.name](params.arguments));
}
