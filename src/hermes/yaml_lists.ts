/**
 * Adds a name to, or removes it from, a list under `plugins` in config.yaml. It splices the text,
 * since printing a parsed document would reflow the lines that the user wrote. The text has no BOM.
 */
import { isMap, isNode, isScalar, isSeq, type ParsedNode, type YAMLMap } from "yaml";
import { parseConfig } from "../core/config_yaml.ts";

/** `removed` stood at offset `at`, and `inserted` takes its place. */
export interface Splice {
  at: number;
  removed: string;
  inserted: string;
}

export function applySplice(text: string, { at, removed, inserted }: Splice): string {
  return text.slice(0, at) + inserted + text.slice(at + removed.length);
}

export function invertSplice({ at, removed, inserted }: Splice): Splice {
  return { at, removed: inserted, inserted: removed };
}

/** The splice that adds `name` to the list at `keys`, or undefined when something else is there. */
export function spliceIn(text: string, keys: string[], name: string): Splice | undefined {
  const { node, missing, key } = descend(text, keys);
  if (node === null || (isScalar(node) && node.value === null)) {
    return fillEmpty(text, node, key, missing, name);
  }
  if (missing.length > 0 ? !isMap(node) : !isSeq(node)) return undefined;

  const { flow, items, range: [start] } = node as YAMLMap.Parsed;
  if (flow) {
    const entry = missing.length > 0 ? flowValue(missing, name).slice(1, -1) : name;
    return { at: start + 1, removed: "", inserted: items.length > 0 ? `${entry}, ` : entry };
  }
  return linesAfter(text, node.range[1], blockLines(missing, name, columnOf(text, start)));
}

/** The splice that removes the first `name` from the list at `keys`, if it is there. */
export function spliceOut(text: string, keys: string[], name: string): Splice | undefined {
  const { node, missing } = descend(text, keys);
  if (missing.length > 0 || !isSeq(node)) return undefined;
  const item = (node.items as ParsedNode[]).find((item) => isScalar(item) && item.value === name);
  if (!item) return undefined;

  let [start, end] = item.range;
  if (node.flow) {
    const commaAfter = /^\s*, */.exec(text.slice(end))?.[0];
    if (commaAfter) end += commaAfter.length;
    else start -= /, *$/.exec(text.slice(0, start))?.[0].length ?? 0;
  } else {
    start = lineStart(text, text.lastIndexOf("-", start));
    end = lineEnd(text, end);
  }
  return { at: start, removed: text.slice(start, end), inserted: "" };
}

/** Follows `keys` as far as they exist. `key` is the last one that was found. */
function descend(text: string, keys: string[]) {
  let node: ParsedNode | null = parseConfig(text, "config.yaml").contents;
  let key: ParsedNode | undefined;
  const missing = [...keys];
  while (missing.length > 0 && isMap(node)) {
    const pair: YAMLMap.Parsed["items"][number] | undefined = (node as YAMLMap.Parsed).items
      .findLast(({ key }) => isScalar(key) && key.value === missing[0]);
    if (!pair || !isNode(pair.value)) break;
    [key, node] = [pair.key, pair.value];
    missing.shift();
  }
  return { node, missing, key };
}

/** Gives a value to an empty document, to `key:`, or to `key: null`. */
function fillEmpty(
  text: string,
  node: ParsedNode | null,
  key: ParsedNode | undefined,
  missing: string[],
  name: string,
): Splice {
  const [start, end] = node?.range ?? [0, 0];
  if (end > start) {
    return { at: start, removed: text.slice(start, end), inserted: flowValue(missing, name) };
  }
  if (!key) return linesAfter(text, text.length, blockLines(missing, name, 0));
  const indent = columnOf(text, key.range[0]) + 2;
  return linesAfter(text, key.range[1], blockLines(missing, name, indent));
}

function flowValue(keys: string[], name: string): string {
  return keys.reduceRight((value, key) => `{${key}: ${value}}`, `[${name}]`);
}

function blockLines(keys: string[], name: string, indent: number): string[] {
  return [...keys.map((key) => `${key}:`), `- ${name}`]
    .map((line, depth) => " ".repeat(indent + 2 * depth) + line);
}

/** Inserts whole lines after the line that holds the character before `offset`. */
function linesAfter(text: string, offset: number, lines: string[]): Splice {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const at = lineEnd(text, Math.max(0, offset - 1));
  const inserted = columnOf(text, at) === 0
    ? lines.map((line) => line + newline)
    : lines.map((line) => newline + line);
  return { at, removed: "", inserted: inserted.join("") };
}

function lineStart(text: string, offset: number): number {
  return text.slice(0, offset).lastIndexOf("\n") + 1;
}

function lineEnd(text: string, offset: number): number {
  return text.indexOf("\n", offset) + 1 || text.length;
}

function columnOf(text: string, offset: number): number {
  return offset - lineStart(text, offset);
}
