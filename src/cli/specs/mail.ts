import { type Command, JSON_OUTPUT, PROFILE } from "./command.ts";

export const MAIL_COMMANDS: Command[] = [
  {
    name: "mail",
    summary: "Read and send the agent's AgentLair mail",
    usage: [
      "inbox [--unread] [--limit N] [--offset N]",
      "read NUMBER | MESSAGE-ID",
      "send --to ADDRESS --subject TEXT [--in-reply-to ID] [TEXT | -]",
      "outbox [--all] [--send | --retry NUMBER | --cancel NUMBER]",
    ],
    flags: {
      "--unread": "List only mail that nobody has seen",
      "--limit N": "List this many, 20 by default",
      "--offset N": "Skip this many of the newest",
      "--to ADDRESS": "A recipient; repeat it for several",
      "--subject TEXT": "The subject line",
      "--in-reply-to ID": "The Message-ID that this answers",
      "--all": "List sent and cancelled messages too",
      "--send": "Send what is due, and what unfinished turns left queued",
      "--retry NUMBER": "Try this message now, even if it was given up",
      "--cancel NUMBER": "Do not send this message",
      ...PROFILE,
      ...JSON_OUTPUT,
    },
    examples: [
      "satchel mail inbox --unread",
      "satchel mail read 12",
      "satchel mail send --to ops@example.com --subject Report - < report.txt",
      "satchel mail outbox --send",
    ],
    needs: ["read", "write", "env", "sys", "net"],
    load: () => import("../mail.ts"),
  },
];
