import { createHash } from "node:crypto";

/** The SHA-256 of bytes or of UTF-8 text, in hexadecimal. */
export function sha256(data: Uint8Array | string): string {
  return createHash("sha256").update(data).digest("hex");
}
