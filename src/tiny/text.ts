/** The items of a comma-separated list, trimmed, without the empty ones. */
export function splitList(text: string): string[] {
  return text.split(",").map((item) => item.trim()).filter(Boolean);
}

/** As much of `text` as fits in `maxBytes` of UTF-8, cut between characters. */
export function cutToBytes(text: string, maxBytes: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(maxBytes)).read);
}

/** One line of at most `limit` characters, ending in `...` when something was left out. */
export function clip(text: string, limit: number): string {
  const characters = [...text.replace(/\s+/g, " ").trim().slice(0, 2 * limit + 1)];
  if (characters.length <= limit) return characters.join("");
  return `${characters.slice(0, limit - 3).join("")}...`;
}
