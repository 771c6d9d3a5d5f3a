/** An OpenAI-compatible model on loopback, which says what a test tells it to. */
import { serve } from "../support/loopback.ts";

export type Reply = string | { tool: string; args: object };

export interface ChatRequest {
  messages: { role: string; content: string }[];
  tools?: { function: { name: string; parameters: object } }[];
}

/** Makes each call in turn, then answers with `conclude` of their results. */
export function callThenAnswer(calls: Reply[], conclude = (_results) => "Done.") {
  return ({ messages }: ChatRequest): Reply => {
    const turn = messages.slice(messages.findLastIndex(({ role }) => role === "user"));
    const results = turn.filter(({ role }) => role === "tool");
    return calls[results.length] ?? conclude(results.map(({ content }) => parseResult(content)));
  };
}

function parseResult(content: string) {
  // Hermes may put a warning or a wrapper around a tool's JSON.
  return JSON.parse(/^\{.*\}/m.exec(content)?.[0] ?? JSON.stringify(content));
}

export function startModel(respond: (request: ChatRequest) => Reply | Promise<Reply>) {
  const requests: ChatRequest[] = [];
  const server = serve(async (request) => {
    const { pathname } = new URL(request.url);
    if (pathname === "/v1/models") return Response.json({ data: [{ id: "scripted" }] });
    if (pathname !== "/v1/chat/completions") return new Response(null, { status: 404 });

    const body = await request.json();
    requests.push(body);
    const reply = await respond(body);
    const message = typeof reply === "string" ? { role: "assistant", content: reply } : {
      role: "assistant",
      content: null,
      tool_calls: [{
        index: 0,
        id: `call_${requests.length}`,
        type: "function",
        function: { name: reply.tool, arguments: JSON.stringify(reply.args) },
      }],
    };
    const finish_reason = typeof reply === "string" ? "stop" : "tool_calls";
    const usage = { prompt_tokens: 1, completion_tokens: 1, total_tokens: 2 };
    const base = { id: `chat_${requests.length}`, created: 0, model: "scripted", usage };
    if (!body.stream) {
      const choices = [{ index: 0, message, finish_reason }];
      return Response.json({ ...base, object: "chat.completion", choices });
    }
    const choices = [{ index: 0, delta: message, finish_reason }];
    const chunk = JSON.stringify({ ...base, object: "chat.completion.chunk", choices });
    return new Response(`data: ${chunk}\n\ndata: [DONE]\n\n`, {
      headers: { "content-type": "text/event-stream" },
    });
  });
  return { ...server, requests };
}
