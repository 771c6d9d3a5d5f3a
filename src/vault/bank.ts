/** A project's context file may name the memory bank, and so the workspace, that it uses. */
import { dirname, join } from "node:path";
import { sha256 } from "../core/digest.ts";
import { UserError } from "../core/errors.ts";
import { readTextIfPresent, withoutBom } from "../core/files.ts";
import { realPath, statIfPresent } from "../core/paths.ts";

const CONTEXT_FILES = [".hermes.md", "HERMES.md"];

const DIRECTIVE = /^(memory_bank|memory_bank_workspace)[ \t]*:(.*)$/s;
/** What somebody who meant a directive might have typed. Ignoring it would mix clients' memories. */
const NEAR_MISSES = [
  /^[\s\d.)>*_`"'{+-]*memory\\?[_-]?bank(?:\\?[_-]\w{1,20})?[*`"']*\s*[:=：]/i,
  // Prose can begin like these two, so they count only before a single word.
  /^\s*(?:memory bank\s*:\s*|memory_bank(?:_workspace)?\s+)\S+(?:\s+#.*|\s*)$/i,
];
const VALUE = /^(?:"([^"]*)"|'([^']*)'|([^\s"'`#[{<|>](?:\S|[ \t]+(?=[^\s#]))*))(?:\s+#.*)?$/s;

export interface Bank {
  file: string;
  name?: string;
  workspace: string;
}

/** The bank that the nearest context file names. That file ends the search even if it names none. */
export function findBank(cwd: string): Bank | undefined {
  const file = searchPath(realPath(cwd))
    .flatMap((folder) => CONTEXT_FILES.map((name) => join(folder, name)))
    .find((path) => statIfPresent(path)?.isFile);
  return file === undefined ? undefined : parseBank(readTextIfPresent(file) ?? "", file);
}

export function parseBank(text: string, file: string): Bank | undefined {
  const found = new Map<string, string>();
  for (const [index, line] of withoutBom(text).split(/\r\n?|\n/).entries()) {
    const fault = (advice: string) =>
      new UserError(`Memory is off until line ${index + 1} of ${file} is mended: ${advice}.`);
    const [, directive, rest] = DIRECTIVE.exec(line.trim()) ?? [];
    if (directive === undefined) {
      if (!NEAR_MISSES.some((pattern) => pattern.test(line))) continue;
      throw fault("write `memory_bank: NAME` on a line of its own");
    }
    const value = rest!.length > 1000 ? undefined : readValue(directive, rest!.trim());
    if (!value) {
      const wanted = directive === "memory_bank" ? "a name" : "64 hexadecimal digits";
      throw fault(`${directive} needs ${wanted}`);
    }
    if (found.getOrInsert(directive, value) !== value) throw fault(`keep only one ${directive}`);
  }
  const name = found.get("memory_bank");
  const workspace = found.get("memory_bank_workspace") ?? (name && sha256(`memory-bank:${name}`));
  return workspace ? { file, name, workspace } : undefined;
}

function readValue(directive: string, text: string): string | undefined {
  const value = VALUE.exec(text)?.slice(1).join("").trim();
  if (value === undefined || /[\p{Cc}\p{Cf}]|\$\{/u.test(value)) return undefined;
  if (directive === "memory_bank") return value;
  return /^[0-9a-f]{64}$/i.test(value) ? value.toLowerCase() : undefined;
}

/** From `start` up to the git root. Outside a repository, Hermes looks in `start` alone. */
function searchPath(start: string): string[] {
  const folders: string[] = [];
  for (let folder = start;; folder = dirname(folder)) {
    folders.push(folder);
    if (statIfPresent(join(folder, ".git"))) return folders;
    if (folder === dirname(folder)) return [start];
  }
}
