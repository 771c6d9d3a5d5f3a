/**
 * A Perseus Vault on loopback, with the real one's faults. Its generations:
 * A keeps one session that anybody can replace, serves every write, and merges near copies.
 * B refuses a second `initialize`, and serves only the writes that it has admitted.
 * C admits as B does, and gives each client a session id.
 */
import { serve } from "../support/loopback.ts";
import { Authority } from "./vault_authority.ts";
import { ADMISSION_KEY, Memories } from "./vault_memories.ts";

export { ADMISSION_KEY };
export const TOKEN = "vault-test-token";
export const AGENT = "satchel-test";
export const SCOPE = "github:acme/site";
export const GENERATIONS = ["A", "B", "C"] as const;

const MEMORY_CAPABILITIES = ["read", "propose", "commit", "admission.source", "admission.review"]
  .map((name) => `memory.${name}`);

/** The arguments of `authority_set` for a manifest that admits writes, and allows `capabilities`. */
export function manifestFor(workspace: string, capabilities: string[] = [], more = {}) {
  return {
    agent_id: AGENT,
    workspace_hash: workspace,
    allowed_capabilities: [...MEMORY_CAPABILITIES, ...capabilities],
    scope_anchors: [SCOPE],
    permitted_external_ref_prefixes: [SCOPE],
    approver_principals: ["operator"],
    allowed_inbound_principals: ["operator"],
    mode: "enforce",
    capability_constraints_json: "{}",
    ...more,
  };
}

/** The variables that point Satchel at a Vault. */
export function vaultEnv(url: string, workspace = "team"): Record<string, string> {
  return {
    PERSEUS_VAULT_URL: url,
    PERSEUS_VAULT_MCP_TOKEN: TOKEN,
    PERSEUS_VAULT_WORKSPACE: workspace,
    PERSEUS_VAULT_AGENT_ID: AGENT,
    PERSEUS_VAULT_ADMISSION_SOURCE_HMAC_KEY: ADMISSION_KEY,
    PERSEUS_VAULT_AUTHORITY_SCOPE: SCOPE,
    PERSEUS_VAULT_APPROVER_PRINCIPAL: "operator",
  };
}

/** With the variables in its `env`, a write to the workspace "team" can be recalled at once. */
export function startVault({ generation = "C", delayMs = 0 } = {}) {
  const authority = new Authority();
  const memories = new Memories(authority, generation === "A");
  /** The name of the client in each session. Generations A and B have only the session "". */
  const clients = new Map<string, string>();
  const stopped = Promise.withResolvers<void>();

  function initialize({ params }, session: string | null) {
    if (generation === "B" && clients.has("")) {
      return { error: rpcError("Already initialized; session identity cannot be replaced") };
    }
    if (generation === "C" && session) return { status: 400 };
    const id = generation === "C" ? crypto.randomUUID() : "";
    clients.set(id, params.clientInfo.name);
    const serverInfo = { name: "perseus-vault", version: "2.23.0" };
    return { result: { protocolVersion: "2025-06-18", serverInfo }, session: id };
  }

  async function dispatch(message, session: string | null) {
    if (message.method === "initialize") return initialize(message, session);
    const client = clients.get(generation === "C" ? session : "");
    if (generation === "C" && !client) return { status: session ? 404 : 400 };
    if (message.id === undefined) return { result: null };
    if (!client) return { error: rpcError("Not initialized") };

    const call = {
      verb: message.params.name.replace("perseus_vault_", ""),
      args: { ...message.params.arguments, requesting_agent_id: client },
    };
    vault.calls.push(call);
    const status = await Promise.race([vault.before(call), stopped.promise]);
    if (typeof status === "number") return { status };
    const result = runTool(call.verb, call.args);
    await Promise.race([vault.after(call, result.structuredContent), stopped.promise]);
    return { result };
  }

  function runTool(verb: string, args: object) {
    const wrap = (value) => ({
      content: [{ type: "text", text: JSON.stringify(value) }],
      structuredContent: value,
    });
    try {
      const owner = [memories, authority].find((part) => typeof part[verb] === "function");
      if (!owner) throw new Error(`Unknown tool: perseus_vault_${verb}`);
      return wrap(structuredClone(owner[verb](args)));
    } catch ({ message }) {
      return {
        ...wrap({ content: [{ type: "text", text: message }], isError: true }),
        isError: true,
      };
    }
  }

  const server = serve(async (request) => {
    const message = await request.json();
    if (vault.delayMs > 0) await new Promise((resolve) => setTimeout(resolve, vault.delayMs));
    if (vault.isDown) return new Response("Bad Gateway", { status: 502 });
    if (new URL(request.url).pathname !== "/message") return new Response(null, { status: 404 });
    if (request.headers.get("authorization") !== `Bearer ${TOKEN}`) {
      return Response.json({ error: "unauthorized" }, { status: 401 });
    }
    const { status, session, ...reply } = await dispatch(
      message,
      request.headers.get("mcp-session-id"),
    );
    if (status) return new Response(null, { status, headers: { "retry-after": "0" } });
    const headers = session ? { "mcp-session-id": session } : {};
    return Response.json({ jsonrpc: "2.0", id: message.id ?? null, ...reply }, { headers });
  });

  const url = `${server.url}/message`;
  const vault = {
    url,
    env: vaultEnv(url),
    memories,
    authority,
    /** Every tool call so far. */
    calls: [],
    /** Added to every request. */
    delayMs,
    isDown: false,
    /** May hold a call up before it takes effect, or return an HTTP status to fail it with. */
    before: (_call): unknown => undefined,
    /** May hold an answer up, or alter its payload. */
    after: (_call, _payload): unknown => undefined,
    callsTo: (verb: string) =>
      vault.calls.filter((call) => call.verb === verb).map(({ args }) => args),
    /** Gives the agent a new manifest. */
    allow: (workspace: string, capabilities: string[] = [], more = {}) =>
      authority.authority_set(manifestFor(workspace, capabilities, more)),
    /** Loses every session, and keeps the data. */
    restart: () => clients.clear(),
    async [Symbol.asyncDispose]() {
      stopped.resolve();
      await server[Symbol.asyncDispose]();
    },
  };
  vault.allow("team");
  return vault;
}

function rpcError(message: string) {
  return { code: -32002, message };
}
