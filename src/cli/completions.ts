/** Prints a completion script, made from the same table as the help. */
import { UsageError } from "../core/errors.ts";
import { parseFlags } from "./args.ts";
import { COMMANDS } from "./commands.ts";

const ENTRIES = COMMANDS.map(({ name, summary, usage, flags }) => ({
  name,
  summary,
  // A usage line that starts with a lower-case word starts with a subcommand, or a choice of them.
  words: usage.flatMap((line) => /^[a-z|]+/.exec(line)?.[0].split("|") ?? []),
  flags: [...Object.keys(flags).map((flag) => flag.split(" ")[0]!), "--help"],
}));

const NAMES = [...ENTRIES.map(({ name }) => name), "--help", "--version"].join(" ");

const CASES = ENTRIES.map(({ name, words, flags }) =>
  `    ${name}) actions="${words.join(" ")}" options="${flags.join(" ")}" ;;`
).join("\n");

const BASH = `_satchel() {
  local word="\${COMP_WORDS[COMP_CWORD]}" actions="" options="" choices=""
  case "\${COMP_WORDS[1]}" in
${CASES}
  esac
  if [[ $COMP_CWORD = 1 ]]; then choices="${NAMES}"
  elif [[ $word = -* ]]; then choices=$options
  elif [[ $COMP_CWORD = 2 ]]; then choices=$actions
  fi
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _satchel satchel`;

const ZSH = `#compdef satchel
_satchel() {
  local actions options
  case $words[2] in
${CASES}
  esac
  if (( CURRENT == 2 )); then compadd -- ${NAMES}
  elif [[ $PREFIX = -* ]]; then compadd -- $=options
  elif (( CURRENT == 3 )) && [[ -n $actions ]]; then compadd -- $=actions
  else _files
  fi
}
if [[ $funcstack[1] = _satchel ]]; then _satchel; else compdef _satchel satchel; fi`;

const FISH = ENTRIES.flatMap(({ name, summary, words, flags }) => {
  const within = `complete -c satchel -n "__fish_seen_subcommand_from ${name}"`;
  return [
    `complete -c satchel -f -n __fish_use_subcommand -a ${name} -d "${summary}"`,
    ...words.length > 0 ? [`${within} -a "${words.join(" ")}"`] : [],
    ...flags.map((flag) => `${within} -l ${flag.slice(2)}`),
  ];
}).join("\n");

export default function completions(argv: string[]): number {
  const [shell = ""] = parseFlags(argv, {}, 1).positionals;
  const script = new Map([["bash", BASH], ["zsh", ZSH], ["fish", FISH]]).get(shell);
  if (!script) throw new UsageError("Name your shell: bash, zsh or fish.");
  console.log(script);
  return 0;
}
