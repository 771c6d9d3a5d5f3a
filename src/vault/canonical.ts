/** The two canonical forms of JSON that Vault clients hash: what Python's `json.dumps` writes. */
import { createHash } from "node:crypto";
import { sha256 } from "../core/digest.ts";

/** `ascii` escapes U+007F and above; `unicode` leaves them as they are. */
export type Form = "ascii" | "unicode";

/** A number as it was written, since `1.0` and `1` hash differently and integers have no limit. */
class Literal {
  constructor(readonly source: string) {}
}

/** Parses JSON for {@link canonicalJson} alone. */
export function parseExactly(text: string): unknown {
  return JSON.parse(
    text,
    (_key, value, context?: { source: string }) =>
      typeof value === "number" ? new Literal(context!.source) : value,
  );
}

export function canonicalJson(value: unknown, form: Form): string {
  const text = write(value);
  if (form === "unicode") return text;
  return text.replace(
    /[\u007f-\uffff]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export function digestOf(value: unknown, form: Form): string {
  return sha256(canonicalJson(value, form));
}

/** The end of a key that is made from a memory's text. Keys in existing Vaults fix the recipe. */
export function keyHash(text: string): string {
  return createHash("sha1").update(text).digest("hex").slice(0, 8);
}

function write(value: unknown): string {
  if (value instanceof Literal) return writeNumber(value.source);
  if (typeof value === "number") return writeNumber(String(value));
  if (Array.isArray(value)) return `[${value.map(write).join(",")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const members = Object.entries(value).sort(([left], [right]) => byCodePoint(left, right));
  return `{${members.map(([key, item]) => `${JSON.stringify(key)}:${write(item)}`).join(",")}}`;
}

function writeNumber(source: string): string {
  if (/^-?\d+$/.test(source)) return source === "-0" ? "0" : source;
  const value = Number(source);
  if (Object.is(value, -0)) return "-0.0";
  if (!Number.isFinite(value)) return String(value);
  const size = Math.abs(value);
  if (size >= 1e16 || (size > 0 && size < 1e-4)) {
    return value.toExponential().replace(/(?<=e[+-])\d$/, "0$&");
  }
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

function byCodePoint(left: string, right: string): number {
  let at = 0;
  while (at < left.length && left.codePointAt(at) === right.codePointAt(at)) at++;
  return (left.codePointAt(at) ?? -1) - (right.codePointAt(at) ?? -1);
}
