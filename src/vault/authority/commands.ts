/** Says which capabilities a shell line needs: every one that any command in it needs. */
import { basename } from "node:path";
import { parseShell, type SimpleCommand, UNKNOWN } from "./shell.ts";

/** For a command whose effect cannot be read from its text. */
const OPAQUE = "unknown_tool_side_effect";
const ORDINARY = "shell_command";

const MAX_LINE_LENGTH = 1024 * 1024;
const MAX_NESTING = 4;
const MAX_WRAPPED_WORDS = 200;

const READS = ["pwd", "whoami", "id", "uname", "df", "du", "ps", "cd"];
const KEYWORDS = [
  "!",
  "{",
  "}",
  "if",
  "then",
  "elif",
  "else",
  "fi",
  "while",
  "until",
  "do",
  "done",
];
const SHELLS = ["sh", "bash", "zsh", "dash", "ksh", "fish"];
/** Programs that run a command which is given as their later arguments, or inside one. */
const WRAPPERS = [
  ...["sudo", "doas", "su", "env", "time", "nohup", "nice", "ionice", "timeout", "setsid"],
  ...["command", "builtin", "exec", "eval", "trap", "alias", "function", "coproc", "stdbuf"],
  ...["xargs", "find", "watch", "flock", "parallel", "ssh", "busybox", "npx", "bunx", ...SHELLS],
];
/** Programs whose arguments are text or file names, whatever words those are. */
const PASSIVE = [
  ...["echo", "printf", "cat", "head", "tail", "less", "wc", "grep", "rg", "ls", "stat", "diff"],
  ...["true", "test", "[", "[[", "mkdir", "touch", "cp", "mv", "tee", "which", "man", "for"],
];
const DESTRUCTIVE = /^(?:rm|rmdir|shred|dd|mkfs(?:\..+)?)$/;
const GIT_OPTIONS_WITH_VALUE = ["-C", "-c", "--git-dir", "--work-tree", "--namespace"];

/** One capability that one command needs. */
export interface Effect {
  capability: string;
  /** The command from its program on, or what a wrapper would run. */
  words: string[];
  /** Whether it runs just as it is written: with no wrapper, and no variable set for it. */
  isDirect: boolean;
}

export interface Step extends SimpleCommand {
  /** None for a command that only reads. */
  effects: Effect[];
}

export function classifyLine(line: string, depth = 0): Step[] {
  const isReadable = line.length <= MAX_LINE_LENGTH && depth <= MAX_NESTING;
  const commands = isReadable ? parseShell(line) : undefined;
  if (!commands) return [{ words: [], writes: false, joinedBy: "", effects: [opaque()] }];
  return commands.map((command) => ({ ...command, effects: effectsOf(command, depth) }));
}

/** The options before git's subcommand, the subcommand, and its arguments. */
export function splitGit(words: string[]): { options: string[]; verb: string; rest: string[] } {
  let at = 1;
  while (words[at]?.startsWith("-")) at += GIT_OPTIONS_WITH_VALUE.includes(words[at]!) ? 2 : 1;
  return { options: words.slice(1, at), verb: words[at] ?? "", rest: words.slice(at + 1) };
}

export function isPassive(program: string): boolean {
  return PASSIVE.includes(program);
}

function effectsOf(command: SimpleCommand, depth: number): Effect[] {
  const isAssignment = (word: string) => /^[A-Za-z_]\w*\+?=/.test(word);
  const start = command.words.findIndex((word) => !KEYWORDS.includes(word) && !isAssignment(word));
  const words = start === -1 ? [] : command.words.slice(start);
  const isDirect = !command.words.slice(0, start === -1 ? undefined : start).some(isAssignment);
  if (isDirect && !command.writes && (words.length === 0 || isRead(words))) return [];

  const found = capabilitiesOf(words);
  const own = found.length > 0 && !command.writes ? found : [...found, ORDINARY];
  return [
    ...own.map((capability) => ({ capability, words, isDirect })),
    ...wrappedEffects(words, depth).map((effect) => ({ ...effect, isDirect: false })),
  ];
}

function isRead(words: string[]): boolean {
  if (words[0] !== "git") return READS.includes(words[0]!);
  const { options, verb } = splitGit(words);
  return ["status", "rev-parse"].includes(verb) && !options.some((word) => /^-[^C]/.test(word));
}

/** Wrappers differ in their options, so any later word may be where the command starts. */
function wrappedEffects(words: string[], depth: number): Effect[] {
  const program = programOf(words);
  if (!WRAPPERS.includes(program)) return [];
  const args = words.slice(1);
  if (program === "find" && !args.some((word) => /^-(?:exec|ok)/.test(word))) return [];
  if (args.length > MAX_WRAPPED_WORDS) return [opaque()];

  const first = args.find((word) => !/^-|^\w+=|^\d+[smh]?$/.test(word));
  const isHidden = first === undefined
    ? SHELLS.includes(program) && !args.includes("--version")
    : program !== "find" && basename(first).includes(UNKNOWN);
  const scripts = args.filter((word) => /[\s;&|]/.test(word))
    .flatMap((script) => classifyLine(script.replace(/^\w+=/, ""), depth + 1))
    .flatMap((step) => step.effects);
  const tails = args.map((_, at) => args.slice(at))
    .filter((tail) => !tail[0]!.includes(UNKNOWN) && !/\s/.test(tail[0]!))
    .flatMap((tail) =>
      capabilitiesOf(tail).map((capability) => ({ capability, words: tail, isDirect: false }))
    );
  return [...isHidden ? [opaque()] : [], ...scripts, ...tails];
}

/** What a program needs beyond the right to run commands. */
function capabilitiesOf(words: string[]): string[] {
  const program = programOf(words);
  if (program.includes(UNKNOWN)) return [OPAQUE];
  if (program === "git") return gitCapabilities(words);
  if (program === "find" && words.includes("-delete")) return ["destructive_command"];
  if (isPassive(program) || WRAPPERS.includes(program)) return [];

  const args = words.slice(1).map((word) => word.toLowerCase());
  const has = (...wanted: string[]) => args.some((word) => wanted.includes(word));
  const follows = (before: RegExp, ...wanted: string[]) =>
    [program, ...args].some((word, at) => before.test(word) && wanted.includes(args[at] ?? ""));
  const rules = {
    git_push: program === "git-push",
    pull_request_merge: (program === "gh" && follows(/^pr$/, "merge")) ||
      args.some((word) => /\bpulls?\/[\d\0]+\/merge\b/.test(word)),
    deployment: (program === "kubectl" && has("apply", "delete", "rollout")) ||
      (["terraform", "tofu"].includes(program) && has("apply", "destroy")) ||
      (program === "helm" && has("install", "upgrade", "uninstall", "rollback")) ||
      ((program.endsWith("compose") || has("compose")) && has("up", "down")) ||
      /(?:^|[_-])deploy(?:$|[._-])/.test(program) ||
      args.some((word) => /^(?:--)?deploy(?:$|[:_-])|(?:^|\/)deploy\.(?:sh|py|js|ts)$/.test(word)),
    secret_access: (["bw", "bws", "op"].includes(program) && has("get", "read", "secret")) ||
      follows(/^secrets?$/, "get", "read") ||
      (program === "kubectl" && follows(/^get$/, "secret", "secrets")),
    destructive_command: DESTRUCTIVE.test(program),
  };
  return Object.entries(rules).filter(([, applies]) => applies).map(([capability]) => capability);
}

function gitCapabilities(words: string[]): string[] {
  const { options, verb, rest } = splitGit(words);
  if (verb.includes(UNKNOWN) || options.some((word) => /alias\./i.test(word))) return [OPAQUE];
  const pushes = ["push", "send-pack"].includes(verb.toLowerCase()) ||
    (["subtree", "lfs", "submodule"].includes(verb) && rest.some((word) => /\bpush\b/.test(word)));
  if (pushes) return ["git_push"];
  const destroys = verb === "clean" || verb === "rm" ||
    (verb === "reset" && rest.includes("--hard"));
  return destroys ? ["destructive_command"] : [];
}

function programOf(words: string[]): string {
  return basename(words[0] ?? "").toLowerCase();
}

function opaque(): Effect {
  return { capability: OPAQUE, words: [], isDirect: false };
}
