import { type NostrEvent, tagValues } from "../event.ts";
import { keyAsHex } from "../identity.ts";

const MENTION = /(?<![\p{L}\p{N}])(@|nostr:)([0-9a-f]{64}|npub1[0-9a-z]{58})(?![\p{L}\p{N}])/giu;

/** The keys that `text` names as `@hex` or `@npub`. */
export function mentionedKeys(text: string): string[] {
  return [...text.matchAll(MENTION)]
    .flatMap(([, sign, key]) => sign === "@" && keyAsHex(key!, "npub") || []);
}

/** Only these tags notify anyone, so a reply alone does not. */
export function mentionTags(text: string, others: string[] = []): string[][] {
  const keys = [...mentionedKeys(text), ...others.flatMap((key) => keyAsHex(key, "npub") ?? [])];
  return [...new Set(keys)].flatMap((key) => [["p", key], ["mention", key]]);
}

export function isAddressedTo(event: NostrEvent, pubkey: string): boolean {
  return tagValues(event, "p").includes(pubkey);
}

/** The text without its mentions of `pubkey`, so that `@agent /stop` reads as a command. */
export function withoutMentionsOf(text: string, pubkey: string): string {
  return text.replace(MENTION, (whole, _, key) => keyAsHex(key, "npub") === pubkey ? "" : whole)
    .trim();
}
