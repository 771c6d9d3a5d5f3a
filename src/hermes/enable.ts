/** Switches a plugin on or off in the text of config.yaml, and proves that nothing else changed. */
import { isDeepStrictEqual } from "node:util";
import { configData } from "../core/config_yaml.ts";
import { sha256 } from "../core/digest.ts";
import { UserError } from "../core/errors.ts";
import { withoutBom } from "../core/files.ts";
import { valueAt } from "../core/settings.ts";
import { isRecord } from "../core/validate.ts";
import { applySplice, invertSplice, type Splice, spliceIn, spliceOut } from "./yaml_lists.ts";

const ENABLED = ["plugins", "enabled"];
const DISABLED = ["plugins", "disabled"];

/** How to take an edit back. It holds no more of the file, which may have credentials in it. */
export interface Undo {
  splices: Splice[];
  /** The digest of the text that the splices produced. */
  sha256: string;
}

export interface ConfigFile {
  path: string;
  text: string;
}

export function isEnabled(config: unknown, name: string): boolean {
  return listAt(config, ENABLED).includes(name) && !listAt(config, DISABLED).includes(name);
}

export function enablePlugin(file: ConfigFile, name: string): { text: string; undo: Undo } {
  const before = dataOf(file);
  const splices: Splice[] = [];
  let { text } = file;
  const apply = (splice: Splice | undefined) => {
    if (!splice) return false;
    text = applySplice(text, splice);
    splices.push(splice);
    return true;
  };
  if (!listAt(before, ENABLED).includes(name)) apply(locate(spliceIn, text, ENABLED, name));
  while (apply(locate(spliceOut, text, DISABLED, name)));

  if (!changesOnly(name, before, text, true)) {
    throw new UserError(
      `Cannot edit ${file.path} safely. Make plugins.enabled a list that holds ${name}, ` +
        "take that name out of plugins.disabled, then try again.",
    );
  }
  return { text, undo: { splices, sha256: sha256(text) } };
}

/** Restores the original bytes where it can, and keeps whatever the user has changed since. */
export function disablePlugin(file: ConfigFile, name: string, undo?: Undo): string {
  if (undo?.sha256 === sha256(file.text)) {
    return undo.splices.map(invertSplice).reduceRight(applySplice, file.text);
  }
  const before = dataOf(file);
  if (!listAt(before, ENABLED).includes(name)) return file.text;

  const text = [...reversals(file.text, undo?.splices[0]), withoutName(file.text, name)]
    .find((text) => changesOnly(name, before, text, false));
  if (text !== undefined) return text;
  throw new UserError(
    `Cannot edit ${file.path} safely. Take ${name} out of plugins.enabled, then try again.`,
  );
}

/** Finds a splice in the text that follows any byte order mark, and places it in the whole. */
function locate(
  find: typeof spliceIn,
  text: string,
  keys: string[],
  name: string,
): Splice | undefined {
  const body = withoutBom(text);
  const splice = find(body, keys, name);
  return splice && { ...splice, at: splice.at + text.length - body.length };
}

/** The texts that come of reversing `splice` at each place where it may have moved to. */
function* reversals(text: string, splice: Splice | undefined): Generator<string> {
  if (!splice?.inserted) return;
  for (let at = -1; (at = text.indexOf(splice.inserted, at + 1)) !== -1;) {
    yield applySplice(text, { ...invertSplice(splice), at });
  }
}

function withoutName(text: string, name: string): string {
  const splice = locate(spliceOut, text, ENABLED, name);
  return splice ? withoutName(applySplice(text, splice), name) : text;
}

function changesOnly(name: string, before: unknown, text: string, enabled: boolean): boolean {
  try {
    const after = dataOf({ path: "", text });
    return (enabled ? isEnabled(after, name) : !listAt(after, ENABLED).includes(name)) &&
      isDeepStrictEqual(apartFrom(name, before), apartFrom(name, after));
  } catch {
    return false;
  }
}

/** The config without `name`, and with the two lists present whether they were or not. */
function apartFrom(name: string, config: unknown): unknown {
  const plugins = valueAt(config, "plugins");
  const others = (keys: string[]) => listAt(config, keys).filter((entry) => entry !== name);
  return {
    ...isRecord(config) ? config : {},
    plugins: {
      ...isRecord(plugins) ? plugins : {},
      enabled: others(ENABLED),
      disabled: others(DISABLED),
    },
  };
}

function dataOf({ path, text }: ConfigFile): unknown {
  return configData(text, path);
}

function listAt(config: unknown, keys: string[]): unknown[] {
  const value = valueAt(config, ...keys);
  return Array.isArray(value) ? value : [];
}
