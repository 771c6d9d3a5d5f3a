import { decode } from "nostr-tools/nip19";
import { generateSecretKey } from "nostr-tools/pure";
import { UserError } from "../core/errors.ts";
import { type Draft, HEX_64, type NostrEvent } from "./event.ts";
import { publicKeyOf, signEvent } from "./signatures.ts";

export const KEY_VARIABLE = "TINY_PRIVATE_KEY";

const CURVE_ORDER = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141n;

/** A key that can sign, and that nothing can print. */
export interface Identity {
  pubkey: string;
  sign(draft: Draft): NostrEvent;
}

export function generateKeys(): { pubkey: string; secret: string } {
  const secret = generateSecretKey();
  return { pubkey: publicKeyOf(secret), secret: Buffer.from(secret).toString("hex") };
}

/** Reads the value of the variable `name`: 64 hex digits or an `nsec`. No error quotes it. */
export function parseIdentity(value: string | undefined, name = KEY_VARIABLE): Identity {
  if (!isSet(value)) throw new UserError(`${name} is not set`);
  const hex = keyAsHex(value, "nsec");
  if (hex === undefined || BigInt(`0x${hex}`) === 0n || BigInt(`0x${hex}`) >= CURVE_ORDER) {
    throw new UserError(
      `${name} is not a private key. It takes 64 hex digits or an nsec; \`satchel keygen\` makes one.`,
    );
  }
  const secret = Buffer.from(hex, "hex");
  return { pubkey: publicKeyOf(secret), sign: (draft) => signEvent(draft, secret) };
}

/** Hermes leaves the placeholder of an unset variable as it is. */
function isSet(value: string | undefined): value is string {
  return value !== undefined && !/^(\$\{.*\})?$/.test(value.trim());
}

/** Lowercase hex for a key written in hex or in NIP-19 form; undefined for anything else. */
export function keyAsHex(written: string, form: "nsec" | "npub"): string | undefined {
  const text = written.trim().toLowerCase();
  if (HEX_64.test(text)) return text;
  try {
    const { type, data } = decode(text);
    const hex = data instanceof Uint8Array ? Buffer.from(data).toString("hex") : String(data);
    return type === form && HEX_64.test(hex) ? hex : undefined;
  } catch {
    return undefined;
  }
}
