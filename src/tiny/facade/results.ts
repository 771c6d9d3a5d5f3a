/** A relay's result, made fit for a model's context. */
import { valueAt } from "../../core/settings.ts";
import { cutToBytes } from "../text.ts";
import type { CallResult } from "./relay_tools.ts";

const MAX_TEXT_BYTES = 65_536;
const MAX_STRUCTURED_BYTES = 262_144;

export function textResult(
  text: string,
  isError: boolean,
  structuredContent?: unknown,
): CallResult {
  return { content: [{ type: "text", text }], structuredContent, isError };
}

/** Starts a refusal with `permission:`, the agent's cue to call `request_grant`. */
export function markRefusal(result: CallResult): CallResult {
  const first = result.content.find((block) => block.type === "text")?.text;
  const reason = [valueAt(result.structuredContent, "message"), first]
    .find((text) => /^(restricted|auth-required):/.test(String(text)));
  if (!result.isError || reason === undefined) return result;
  return withFirstText(result, (text) => `permission: ${text || reason}`);
}

export function bounded(result: CallResult): CallResult {
  const content = result.content.map((block) =>
    block.type === "text" ? { ...block, text: boundedText(block.text ?? "") } : block
  );
  const bytes = Buffer.byteLength(JSON.stringify(result.structuredContent) ?? "");
  if (bytes <= MAX_STRUCTURED_BYTES) return { ...result, content };
  const note =
    `[structuredContent truncated: ${bytes} bytes exceeds the ${MAX_STRUCTURED_BYTES} byte limit]`;
  const cut = { ...result, content, structuredContent: { truncated: true, bytes } };
  return withFirstText(cut, (text) => text ? `${text}\n${note}` : note);
}

function boundedText(text: string): string {
  const total = Buffer.byteLength(text);
  if (total <= MAX_TEXT_BYTES) return text;
  const shown = cutToBytes(text, MAX_TEXT_BYTES);
  return `${shown}\n[truncated: ${Buffer.byteLength(shown)} of ${total} bytes shown]`;
}

function withFirstText(result: CallResult, change: (text: string) => string): CallResult {
  const content = [...result.content];
  const index = content.findIndex((block) => block.type === "text");
  if (index === -1) content.push({ type: "text", text: change("") });
  else content[index] = { type: "text", text: change(content[index]!.text ?? "") };
  return { ...result, content };
}
