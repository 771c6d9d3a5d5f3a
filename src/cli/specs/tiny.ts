import { type Command, PROFILE } from "./command.ts";

const RELAY = {
  "--relay URL": "The relay, with its tenant prefix if it has one",
  "--key-env NAME": "The variable that holds the private key (TINY_PRIVATE_KEY)",
};

const EXAMPLE_RELAY = "--relay https://relay.example.test";

export const TINY_COMMANDS: Command[] = [
  {
    name: "mcp",
    summary: "Serve Satchel's tools, or a Tiny relay's, to any MCP client",
    usage: ["[--toolsets LIST]", "--relay URL [--allow-writes] [--tools LIST]"],
    flags: {
      "--toolsets LIST":
        "Which of js, plugins, mail and memory to serve; js unless --relay is given",
      ...RELAY,
      "--allow-writes": "Offer the relay's write tools too, and sign what they publish",
      "--tools LIST": "Offer only these of the relay's tools",
      ...PROFILE,
    },
    examples: ["satchel mcp --toolsets js,plugins", `satchel mcp ${EXAMPLE_RELAY} --allow-writes`],
    needs: "all",
    load: () => import("../mcp.ts"),
  },
  {
    name: "keygen",
    summary: "Make a key pair for a Tiny relay",
    usage: [""],
    flags: {},
    examples: ["satchel keygen"],
    needs: [],
    load: () => import("../keygen.ts"),
  },
  {
    name: "diagnose",
    summary: "Check that a Tiny relay answers, accepts the key and grants what you need",
    usage: ["--relay URL [FLAGS]"],
    flags: {
      ...RELAY,
      "--rooms LIST": "Rooms that the grant must cover",
      "--kinds LIST": "Event kinds that the grant must cover",
    },
    examples: [`satchel diagnose ${EXAMPLE_RELAY} --rooms build --kinds 9,12`],
    needs: ["env", "net"],
    load: () => import("../diagnose.ts"),
  },
  {
    name: "call",
    summary: "Call one method of rpc, and print its result",
    usage: ["--relay URL [--key-env NAME] METHOD [JSON]"],
    flags: RELAY,
    examples: [`satchel call ${EXAMPLE_RELAY} query '{"filter": {"kinds": [9], "limit": 5}}'`],
    needs: ["env", "net"],
    load: () => import("../call.ts"),
  },
  {
    name: "rpc",
    summary: "Publish, query and subscribe on a Tiny relay, in JSON lines",
    usage: ["--relay URL [--key-env NAME]"],
    flags: RELAY,
    examples: [`echo '{"id": 1, "method": "identity"}' | satchel rpc ${EXAMPLE_RELAY}`],
    needs: ["env", "net"],
    load: () => import("../rpc.ts"),
  },
  {
    name: "connector",
    summary:
      "Serve the tiny platform on standard input and output (the Hermes gateway starts this)",
    usage: [""],
    flags: {},
    examples: ["satchel connector < /dev/null"],
    needs: ["read", "write", "env", "sys", "net"],
    load: () => import("../connector.ts"),
  },
];
