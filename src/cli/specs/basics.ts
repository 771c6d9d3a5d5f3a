import { type Command, DRY_RUN, JSON_OUTPUT, PROFILE } from "./command.ts";

export const BASIC_COMMANDS: Command[] = [
  {
    name: "run",
    summary: "Run a script in the sandbox, with its own output and exit code",
    usage: ["[FLAGS] FILE [ARGS...]", "[FLAGS] -e CODE [ARGS...]"],
    flags: {
      "--eval CODE": "Run this code instead of a file (-e)",
      "--timeout SECONDS": "Kill the script after this long, with exit code 124",
      "--memory MIB": "Limit its memory",
      "--cwd DIR": "Start it in this directory",
      "--env NAME[=VALUE]": "Give it a variable; without a value, yours",
      "--allow-read PATH": "Let it read here too",
      "--allow-write PATH": "Let it read and write here too",
      "--allow-net HOST[:PORT]": "Let it reach this host; commas separate several",
      "--allow-outside-workdir": "Let it use all files but the protected places",
      "--json": "Print the result of run_javascript instead",
      ...PROFILE,
    },
    examples: [
      "satchel run -e 'console.log(6 * 7)'",
      "satchel run --allow-read ~/data sum.ts 2026",
    ],
    needs: "all",
    load: () => import("../run.ts"),
  },
  {
    name: "tool",
    summary: "Call a tool as the agent would, and print its result",
    usage: ["[--yes] NAME [JSON | -]", "--list"],
    flags: {
      "--yes": "Approve whatever the call asks for",
      "--list": "List the tools",
      "--json": "With --list, print their schemas",
      ...PROFILE,
    },
    examples: [
      "satchel tool js_runtime_info",
      `echo '{"code": "console.log(1)"}' | satchel tool run_javascript -`,
    ],
    needs: "all",
    load: () => import("../tool.ts"),
  },
];

export const SETUP_COMMANDS: Command[] = [
  {
    name: "install",
    summary: "Add Satchel to Hermes",
    usage: ["[FLAGS]"],
    flags: { ...DRY_RUN, ...PROFILE, ...JSON_OUTPUT },
    examples: ["satchel install --dry-run", "satchel install --profile work"],
    needs: ["read", "write", "env", "sys", "run", "ffi"],
    load: () => import("../install.ts"),
  },
  {
    name: "uninstall",
    summary: "Take Satchel out of Hermes, keeping its stored state",
    usage: ["[FLAGS]"],
    flags: { ...DRY_RUN, ...PROFILE, ...JSON_OUTPUT },
    examples: ["satchel uninstall"],
    needs: ["read", "write", "env", "sys"],
    load: () => import("../uninstall.ts"),
  },
  {
    name: "doctor",
    summary: "Try each configured feature, and say how to mend what fails",
    usage: ["[FLAGS]"],
    flags: {
      "--hermes PATH": "The hermes command, when it is not on PATH",
      ...PROFILE,
      ...JSON_OUTPUT,
    },
    examples: ["satchel doctor"],
    needs: "all",
    load: () => import("../doctor.ts"),
  },
  {
    name: "permissions",
    summary: "Show what confines scripts here, and what each command may do",
    usage: ["[FLAGS]"],
    flags: { ...PROFILE, ...JSON_OUTPUT },
    examples: ["satchel permissions"],
    needs: ["read", "env", "sys", "ffi"],
    load: () => import("../permissions.ts"),
  },
  {
    name: "backend",
    summary: "Serve the Hermes bridge on standard input and output (Hermes starts this)",
    usage: [""],
    flags: {},
    examples: ["satchel backend < /dev/null"],
    needs: "all",
    load: () => import("../backend.ts"),
  },
];
