/** The first `limit` code points. */
export function head(text: string, limit: number): string {
  return text.length <= limit ? text : [...text.slice(0, 2 * limit)].slice(0, limit).join("");
}

/** At most `limit` code points, with a mark where it was cut. */
export function clip(text: string, limit: number): string {
  return head(text, limit) === text ? text : `${head(text, limit - 1)}…`;
}

/** Outside text as one line, which can neither start a section nor steer a terminal. */
export function oneLine(text: string, limit = Infinity): string {
  return clip(text.replace(/[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, " ").trim(), limit);
}
