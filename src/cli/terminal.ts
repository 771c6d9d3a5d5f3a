/** Output for people. */

const STYLES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };

export function paint(style: keyof typeof STYLES, text: string): string {
  return Deno.noColor || !Deno.stdout.isTerminal() ? text : `\x1b[${STYLES[style]}m${text}\x1b[0m`;
}

/** Indented lines, with the second column aligned. */
export function columns(rows: [string, string][]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`).join("\n");
}

export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2));
}
