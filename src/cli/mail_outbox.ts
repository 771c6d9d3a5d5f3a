/** `satchel mail send` and `outbox`. */
import { invoke } from "../app.ts";
import { UsageError } from "../core/errors.ts";
import { loadSettings } from "../core/load_settings.ts";
import { loadMail, type OutboxEntry } from "../mail/mod.ts";
import { parseFlags, PROFILE_AND_JSON } from "./args.ts";
import { readStdin, shellContext } from "./context.ts";
import { wholeNumber } from "./mail_flags.ts";
import { paint, printJson } from "./terminal.ts";

const MOST_LISTED = 1000;

export async function send(argv: string[]): Promise<number> {
  const { values: flags, positionals: [text] } = parseFlags(argv, {
    ...PROFILE_AND_JSON,
    to: { type: "string", multiple: true },
    subject: { type: "string" },
    "in-reply-to": { type: "string" },
  }, 1);
  if (!flags.to || !flags.subject || (text === undefined && Deno.stdin.isTerminal())) {
    throw new UsageError("Give --to, --subject, and the text as an argument or on standard input.");
  }
  const args = {
    to: flags.to.join(","),
    subject: flags.subject,
    text: text === undefined || text === "-" ? await readStdin() : text,
    in_reply_to: flags["in-reply-to"],
  };
  const context = shellContext(await loadSettings(flags.profile), () => Promise.resolve(false));
  const result = await invoke("send_agentlair_message", args, context);
  if (flags.json) printJson(result);
  else if (result.status === "sent") console.log(`Sent as ${result.id}.`);
  else if (result.error) console.error(`satchel: ${result.error}`);
  else {console.error(
      `satchel: ${result.message} Hermes or \`satchel mail outbox --send\` sends it.`,
    );}
  return result.status === "sent" ? 0 : 1;
}

export async function outbox(argv: string[]): Promise<number> {
  const { values: flags } = parseFlags(argv, {
    ...PROFILE_AND_JSON,
    all: { type: "boolean", default: false },
    send: { type: "boolean" },
    retry: { type: "string" },
    cancel: { type: "string" },
  });
  const retry = wholeNumber("--retry", flags.retry);
  const cancel = wholeNumber("--cancel", flags.cancel);
  const mail = await loadMail();
  const mailbox = mail.openMailbox(await loadSettings(flags.profile));
  if (cancel !== undefined) await mail.cancelOutgoing(mailbox, cancel);
  if (retry !== undefined) await mail.retryOutgoing(mailbox, retry);
  if (flags.send) await mail.sendBacklog(mailbox);

  const messages = mailbox.outbox.newest(MOST_LISTED, flags)
    .map((outgoing) => mail.describeOutgoing(mailbox, outgoing));
  if (flags.json) printJson({ messages });
  else console.log(messages.map(entry).join("\n") || "Nothing is waiting to be sent.");
  return 0;
}

function entry({ number, status, to, subject, created_at, detail }: OutboxEntry): string {
  const state = paint(status === "sent" ? "green" : "yellow", status);
  const line = `${number}  ${state}  ${paint("dim", created_at)}  ${to.join(", ")}  ${subject}`;
  return detail ? `${line}\n    ${detail}` : line;
}
