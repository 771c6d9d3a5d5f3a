/** Makes what strangers wrote fit to store and to show. */
import { redact } from "../core/redact.ts";

const LINE_BREAK = /\r\n|[\r\v\f\u0085\u2028\u2029]/g;
/** Controls and invisible characters, except the joiners that Persian and emoji need. */
const HIDDEN = /(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}]/gu;
/** Inside `?token=`, which `redact` would otherwise take for a secret and so spoil a sign-up link. */
const LINK_TOKEN = /(?==)(?<=[?&][\w-]{0,30}token)/i;

/** Plain text with `\n` for every line break, nothing hidden, and no key. */
export function clean(text: string, apiKey: string): string {
  const visible = repairUtf8(text.toWellFormed()).replace(LINE_BREAK, "\n").replace(HIDDEN, "");
  return visible.split(LINK_TOKEN).map((part) => redact(part, [apiKey])).join("");
}

/** As {@link clean}, on one line of at most `max` characters. */
export function cleanLine(text: string, apiKey: string, max = 300): string {
  const line = clean(text, apiKey).replace(/\s+/g, " ").trim();
  return line.length <= max ? line : `${cut(line, max - 1)}…`;
}

/** The first `max` UTF-16 units or one fewer, so as never to split a character. */
export function cut(text: string, max: number): string {
  return text.slice(0, Math.max(0, max)).replace(/[\ud800-\udbff]$/, "");
}

/** AgentLair decodes a MIME part one byte to one character, which garbles UTF-8. */
function repairUtf8(text: string): string {
  if (/[\u0100-\uffff]/.test(text)) return text;
  const repaired = Buffer.from(text, "latin1").toString();
  return repaired.includes("\ufffd") ? text : repaired;
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}
