/** Finds what a push or a deployment in a shell line acts on. In any doubt, it names nothing. */
import { realPath, resolveUserPath } from "../../core/paths.ts";
import { type Effect, isPassive, splitGit, type Step } from "./commands.ts";
import { pushTargets } from "./repositories.ts";
import { UNKNOWN } from "./shell.ts";

/** Git commands that leave the remotes, and the branch's choice among them, as they are. */
const HARMLESS_GIT = ["add", "commit", "tag", "fetch", "pull", "diff", "log", "show", "push"];
const FILE_WRITERS = ["cp", "mv", "tee", "for", "printf"];
const PUSH_OPTIONS_WITH_VALUE = ["-o", "--push-option"];
const PLAIN_PUSH_OPTION =
  /^-[ufdnqv46]+$|^--(?:no-)?(?:set-upstream|force|force-with-lease|force-if-includes|tags|follow-tags|all|mirror|delete|prune|atomic|dry-run|quiet|verbose|verify|porcelain|progress|signed|push-option)(?:=|$)/;

/** The options that name an environment, in the order that they are joined with `/`. */
const ENVIRONMENT_OPTIONS = [
  ["--context", "--kube-context"],
  ["--environment", "--env", "--stage"],
  ["--namespace", "-n"],
  ["--project-name", "--app"],
];
/** With one of these, the options above no longer say where a deployment goes. */
const REDIRECTING_OPTION = /^(?:--kubeconfig|--server|--cluster|--host|--all-namespaces|-[sAH])/;

/** `directory` is undefined when the line runs on another machine. */
export async function targetsOf(
  effect: Effect,
  line: Step[],
  directory: string | undefined,
): Promise<string[]> {
  if (!effect.isDirect) return [];
  if (effect.capability === "deployment") return environmentOf(effect.words);
  if (effect.capability !== "git_push" || !line.every(leavesRemotesAlone)) return [];
  const step = line.findIndex(({ effects }) => effects.includes(effect));
  const start = directory && directoryAfter(line.slice(0, step + 1), directory);
  return start ? await repositoriesOf(effect.words, start) : [];
}

function environmentOf(words: string[]): string[] {
  if (words.some((word) => word.includes(UNKNOWN) || REDIRECTING_OPTION.test(word))) return [];
  const valuesOf = (option: string) =>
    words.flatMap((word, at) => {
      if (word === option) return words[at + 1] ?? "";
      const joined = option.startsWith("--") ? `${option}=` : option;
      return word.startsWith(joined) ? word.slice(joined.length).replace(/^=/, "") : [];
    });
  const named = ENVIRONMENT_OPTIONS.map((options) => [...new Set(options.flatMap(valuesOf))]);
  if (named.some((values) => values.length > 1)) return [];
  return [named.flat().join("/")].filter(Boolean);
}

function leavesRemotesAlone({ words, effects, writes }: Step): boolean {
  if (effects.length === 0) return true;
  if (writes || !effects.every(({ isDirect }) => isDirect)) return false;
  if (words[0] !== "git") return isPassive(words[0]!) && !FILE_WRITERS.includes(words[0]!);
  const { options, verb } = splitGit(words);
  return HARMLESS_GIT.includes(verb) && !options.includes("-c");
}

/** Where the last of `steps` runs. A `cd` counts only where that step cannot run without it. */
function directoryAfter(steps: Step[], start: string): string | undefined {
  const moves = steps.filter(({ words }) => words.includes("cd"));
  if (moves.length === 0) return start;
  const isChain = steps.every(({ joinedBy }, at) => joinedBy.trim() === (at === 0 ? "" : "&&"));
  const isPlain = ({ words }: Step) =>
    words.length === 2 && words[0] === "cd" && !/^-|\0/.test(words[1]!);
  if (!isChain || !moves.every(isPlain)) return undefined;
  return moves.reduce((from, { words }) => resolveUserPath(from, words[1]!), start);
}

async function repositoriesOf(words: string[], start: string): Promise<string[]> {
  const { options, verb, rest } = splitGit(words);
  if (words[0] !== "git" || verb !== "push") return [];
  let directory = start;
  for (let at = 0; at < options.length; at += 2) {
    const path = options[at + 1];
    // Git follows a link before it goes up from it, which `resolveUserPath` does not.
    if (options[at] !== "-C" || !path || /\0|[^./].*\.\./.test(path)) return [];
    directory = resolveUserPath(realPath(directory), path);
  }
  const args = rest.filter((word, at) =>
    !PUSH_OPTIONS_WITH_VALUE.includes(word) && !PUSH_OPTIONS_WITH_VALUE.includes(rest[at - 1]!)
  );
  if (args.some((word) => word.startsWith("-") && !PLAIN_PUSH_OPTION.test(word))) return [];
  const remote = args.find((word) => !word.startsWith("-"));
  return remote?.includes(UNKNOWN) ? [] : await pushTargets(directory, remote);
}
