import { type Command, JSON_OUTPUT, PROFILE } from "./command.ts";

export const VAULT_COMMANDS: Command[] = [
  {
    name: "memory",
    summary: "Read and write the Perseus Vault, in the memory bank of this directory",
    usage: [
      "recall [--category NAME] [--limit N] WORDS...",
      "remember [--category NAME] [--key KEY] [--tag TAG] [--supersedes KEY] TEXT... | -",
      "forget CATEGORY KEY",
      "status",
    ],
    flags: {
      "--category NAME": "The category to search, or to write to instead of general",
      "--limit N": "How many memories to show: 6 by default, 20 at most",
      "--key KEY": "The memory's name; using it again updates the memory",
      "--tag TAG": "A tag; repeat it for more",
      "--supersedes KEY": "The older memory in the category that this one replaces",
      ...PROFILE,
      ...JSON_OUTPUT,
    },
    examples: [
      "satchel memory remember --key deploy-day Deploys happen on Fridays",
      "satchel memory recall deploys",
      "satchel memory forget general deploy-day",
    ],
    needs: ["read", "write", "env", "sys", "net"],
    load: () => import("../memory.ts"),
  },
];
