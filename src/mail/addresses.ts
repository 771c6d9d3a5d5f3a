/** Reads addresses out of headers, and matches them against the operator's lists. */

const ADDRESS = /^[^\s\p{C}@<>()",;:\\[\]]{1,64}@[\p{L}\p{N}][\p{L}\p{M}\p{N}.-]{0,252}$/u;
const LONGEST_HEADER = 1000;
const QUOTED_OR_COMMENT = /"(?:[^"\\]|\\.)*"|\((?:[^()\\]|\\.)*\)/g;

export function isAddress(text: string): boolean {
  return ADDRESS.test(text);
}

/** The address in `a@b` or `Name <a@b>`, in lower case, or undefined unless there is just one. */
export function addressOf(header: string): string | undefined {
  if (header.length > LONGEST_HEADER) return undefined;
  // A name or a comment may be dressed up as somebody else's address.
  const bare = header.replace(QUOTED_OR_COMMENT, " ").trim();
  const address = /^[^<>"()]*<([^<>]*)>$/.exec(bare)?.[1]?.trim() ?? bare;
  return isAddress(address) ? address.toLowerCase() : undefined;
}

/** Splits a list of recipients at the commas and semicolons outside quotes. */
export function splitRecipients(list: string): string[] {
  const parts = list.match(/(?:"[^"]*"|[^,;])+/g) ?? [];
  return parts.map((part) => part.trim()).filter(Boolean);
}

/** The `@domain` of an address, as a list would name it. */
export function domainOf(address: string): string {
  return address.slice(address.indexOf("@"));
}

/** No list allows everybody; an empty one, nobody. */
export function isListed(address: string, list: string[] | undefined): boolean {
  return !list || list.includes(address) || list.includes(domainOf(address));
}

/** A Message-ID as the server compares it. */
export function bareId(messageId: string): string {
  return messageId.replace(/[<>]/g, "").trim();
}
