/** Reads what a Vault, or a proxy before it, sends back. */
import * as z from "zod";
import { OVERSIZED, readLines } from "../core/json_lines.ts";
import { valueAt } from "../core/settings.ts";
import { isRecord, parseJson } from "../core/validate.ts";

const MAX_REPLY_MIB = 64;

export type Payload = Record<string, unknown>;

const replySchema = z.union([
  z.object({ error: z.object({ message: z.string() }) }),
  z.object({ result: z.record(z.string(), z.unknown()) }),
]);

export type Reply = z.output<typeof replySchema>;

/** The JSON-RPC reply in a plain body or an event stream, or undefined if there is none. */
export async function readReply(response: Response): Promise<Reply | undefined> {
  if (!response.body) return undefined;
  const isStream = response.headers.get("content-type")?.includes("text/event-stream");
  const limit = MAX_REPLY_MIB * 1024 * 1024;
  let text = "";
  const take = () => replySchema.safeParse(parseJson(text)).data;

  for await (const line of readLines(response.body, limit)) {
    if (line === OVERSIZED || text.length > limit) {
      throw new RangeError(`its reply is over ${MAX_REPLY_MIB} MiB`);
    }
    if (!isStream) text += `${line}\n`;
    else if (line.startsWith("data:")) text += `${line.slice("data:".length)}\n`;
    else if (line.trim() === "") {
      // A stream may carry notifications first, and stay open afterwards.
      const reply = take();
      if (reply) return reply;
      text = "";
    }
  }
  return take();
}

/** The payload of a tool's result, or the words that it was refused with. */
export function unwrap(result: Payload): { payload: Payload } | { refusal: string } {
  const text = firstText(result) ?? "";
  const payload = result.structuredContent ?? parseJson(text);
  if (result.isError) return { refusal: firstText(payload) ?? text };
  if (!isRecord(payload)) return { refusal: "its result is not a JSON object" };
  const inner = typeof payload.result === "string" ? parseJson(payload.result) : undefined;
  return { payload: isRecord(inner) ? inner : payload };
}

function firstText(result: unknown): string | undefined {
  const content = valueAt(result, "content");
  const text = Array.isArray(content) ? valueAt(content[0], "text") : undefined;
  return typeof text === "string" ? text : undefined;
}
