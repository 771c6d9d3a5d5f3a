/** `satchel mail inbox` and `read`. Neither keeps a message from the model. */
import { UsageError } from "../core/errors.ts";
import { loadSettings } from "../core/load_settings.ts";
import { loadMail, type Summary } from "../mail/mod.ts";
import { parseFlags, PROFILE_AND_JSON } from "./args.ts";
import { wholeNumber } from "./mail_flags.ts";
import { columns, paint, printJson } from "./terminal.ts";

const { listMail, openMailbox, readMail } = await loadMail();

export async function inbox(argv: string[]): Promise<number> {
  const { values: flags } = parseFlags(argv, {
    ...PROFILE_AND_JSON,
    unread: { type: "boolean" },
    limit: { type: "string" },
    offset: { type: "string" },
  });
  const wanted = {
    unread: flags.unread,
    limit: wholeNumber("--limit", flags.limit),
    offset: wholeNumber("--offset", flags.offset),
  };
  const mailbox = openMailbox(await loadSettings(flags.profile));
  const page = await listMail(mailbox, wanted);
  if (flags.json) {
    printJson(page);
  } else {
    console.log(page.messages.length > 0 ? columns(page.messages.map(row)) : "No mail.");
    if (page.next_offset) console.log(`For older mail, pass --offset ${page.next_offset}.`);
    for (const note of page.notes) console.error(`satchel: ${note}`);
  }
  return mailbox.meter.read().problem ? 1 : 0;
}

function row({ number, unread, received_at, from, subject }: Summary): [string, string] {
  const line = `${paint("dim", received_at)}  ${from}  ${paint("bold", subject)}`;
  return [`${unread ? "*" : " "} ${number}`, line];
}

export async function read(argv: string[]): Promise<number> {
  const { values: flags, positionals: [name] } = parseFlags(argv, PROFILE_AND_JSON, 1);
  if (!name) throw new UsageError("Name a message by its number in `satchel mail inbox`.");
  const mailbox = openMailbox(await loadSettings(flags.profile));
  const which = /^\d{1,15}$/.test(name) ? Number(name) : name;
  const mail = await readMail(mailbox, which, { length: Infinity });
  if (flags.json) {
    printJson(mail);
    return 0;
  }
  const headers = [
    ["From", mail.from],
    ["Subject", mail.subject],
    ["Received", mail.received_at],
    ["Message-ID", mail.message_id],
    ...mail.notes.map((note) => ["Note", note]),
  ];
  for (const [name, value] of headers) console.log(`${paint("bold", `${name}:`)} ${value}`);
  console.log(`\n${mail.body}`);
  return 0;
}
