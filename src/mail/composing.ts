/** Decides what may be sent, and puts it in the outbox. */
import { UserError } from "../core/errors.ts";
import { addressOf, bareId, isListed, splitRecipients } from "./addresses.ts";
import type { Mailbox } from "./mailbox.ts";
import type { Letter, Outgoing } from "./outbox.ts";
import { cleanLine } from "./text.ts";

const MAX_RECIPIENTS = 50;
const MAX_UNSENT = 1000;
const SUBJECT_PREFIXES = /^(?:(?:re|fwd?|aw|sv)\s*:\s*|\[delegate\]\s*)+/;

export interface Composition {
  to: string;
  subject: string;
  text: string;
  in_reply_to?: string;
}

/** Stores a message, to go at once or when `turn` completes. Asking twice stores it once. */
export function compose(
  mailbox: Mailbox,
  composition: Composition,
  when: "now" | { turn: string | null },
): Outgoing {
  const { store, outbox } = mailbox;
  const letter = toLetter(mailbox, composition);
  return store.transaction(() => {
    const outgoing = outbox.unsentTwin(letter) ?? addWithinLimits(mailbox, letter);
    if (outgoing.status === "queued") {
      outbox.update(outgoing.number, when === "now" ? { status: "waiting", turn: null } : when);
    }
    return outbox.withNumber(outgoing.number)!;
  });
}

/** Why the operator's list forbids these recipients, if it does. */
export function objectionTo(recipients: string[], { settings }: Mailbox): string | undefined {
  const unlisted = recipients.filter((to) => !isListed(to, settings.mail_allow_recipients));
  if (unlisted.length === 0) return undefined;
  return `Not sent: mail_allow_recipients does not list ${unlisted.join(", ")}. ` +
    "The operator can add to it in config.yaml.";
}

function toLetter(mailbox: Mailbox, { to, subject, text, in_reply_to }: Composition): Letter {
  const { apiKey } = mailbox.settings;
  if ([to, subject, text, in_reply_to].some((field) => field?.includes(apiKey))) {
    throw new UserError("Not sent: the message holds the AgentLair API key. Take it out.");
  }
  const recipients = parseRecipients(to, apiKey);
  const objection = objectionTo(recipients, mailbox);
  if (objection) throw new UserError(objection);

  const parentId = bareId(in_reply_to ?? "");
  const parent = parentId ? mailbox.inbox.withId(parentId) : undefined;
  // The server copies the id into a header as it is, and a header needs the brackets.
  const bracketed = parentId.includes("@") ? `<${parentId}>` : parentId;
  const matter = subject.toLowerCase().replace(SUBJECT_PREFIXES, "");
  return {
    recipients: recipients.join(","),
    subject,
    text,
    in_reply_to: parent?.message_id ?? (bracketed || null),
    thread: parent?.thread ?? (parentId || null),
    topic: `${recipients.toSorted().join(",")} ${matter}`,
  };
}

function parseRecipients(to: string, apiKey: string): string[] {
  const addresses = splitRecipients(to).map((part) => {
    const address = addressOf(part);
    if (address) return address;
    const shown = JSON.stringify(cleanLine(part, apiKey, 80));
    throw new UserError(`Not sent: ${shown} is not an address. Write it like name@example.com.`);
  });
  if (addresses.length > 0 && addresses.length <= MAX_RECIPIENTS) return [...new Set(addresses)];
  throw new UserError(`Not sent: name 1 to ${MAX_RECIPIENTS} recipients, with commas between.`);
}

function addWithinLimits({ outbox, settings }: Mailbox, letter: Letter): Outgoing {
  if (outbox.countInThread(letter) >= settings.mail_thread_cap) {
    throw new UserError(
      `Not sent: this thread has had its ${settings.mail_thread_cap} messages from us in 24 hours, ` +
        "which looks like a reply loop. Stop replying, or ask the operator to raise mail_thread_cap.",
    );
  }
  if (outbox.countUnsent() >= MAX_UNSENT) {
    throw new UserError(
      `Not sent: ${MAX_UNSENT} messages are already waiting. \`satchel mail outbox\` says why.`,
    );
  }
  return outbox.add(letter);
}
