/** BIP-340 signatures on events, by libsecp256k1 compiled to WebAssembly. */
import * as pure from "nostr-tools/pure";
import { initNostrWasm } from "nostr-wasm";
import { type Draft, type NostrEvent, nowSeconds } from "./event.ts";

/** The module hashes in a fixed heap of 1 MiB. Larger events take the slower JavaScript path. */
const WASM_MAX_CHARACTERS = 100_000;

const wasm = await initNostrWasm();

function fitsWasm({ tags, content }: Draft): boolean {
  return JSON.stringify([tags, content]).length <= WASM_MAX_CHARACTERS;
}

/** `secret` must be a valid key. */
export function publicKeyOf(secret: Uint8Array): string {
  return Buffer.from(wasm.getPublicKey(secret)).toString("hex");
}

export function signEvent(draft: Draft, secret: Uint8Array): NostrEvent {
  const { kind, tags, content } = draft;
  const created_at = draft.created_at || nowSeconds();
  const event = { id: "", pubkey: "", created_at, kind, tags, content, sig: "" };
  (fitsWasm(event) ? wasm : pure).finalizeEvent(event, secret);
  return event;
}

/** Whether the id is the event's hash and the signature its author's. Check its shape first. */
export function isAuthentic(event: NostrEvent): boolean {
  // nostr-tools remembers its verdict on the object, so it gets a copy of the plain fields.
  if (!fitsWasm(event)) return pure.verifyEvent(structuredClone(event));
  try {
    wasm.verifyEvent(event);
    return true;
  } catch {
    return false;
  }
}
