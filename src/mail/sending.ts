/** What the sending tools and commands do, and how they word the outcome. */
import { messageOf, UserError } from "../core/errors.ts";
import type { ToolContext, ToolResult } from "../core/tool.ts";
import { compose, type Composition } from "./composing.ts";
import { dueTime, flushOutbox, sendOne, waitForLease } from "./delivery.ts";
import type { Mailbox } from "./mailbox.ts";
import type { Outgoing, Status } from "./outbox.ts";
import { cleanLine } from "./text.ts";
import { isoTime } from "./time.ts";

export type Caller = Partial<Pick<ToolContext, "session" | "signal">>;

export interface OutboxEntry {
  number: number;
  status: Status;
  to: string[];
  subject: string;
  created_at: string;
  detail: string;
}

export async function sendMail(
  mailbox: Mailbox,
  { queue, ...composition }: Composition & { queue?: boolean },
  { session, signal }: Caller = {},
): Promise<ToolResult> {
  const { outbox, turns } = mailbox;
  // Without a session no turn will ever end, so there is nothing to wait for.
  if (queue && session) {
    const turn = turns.current(session)?.id ?? null;
    return resultOf(mailbox, compose(mailbox, composition, { turn }));
  }
  const { number } = compose(mailbox, composition, "now");
  await sendOne(mailbox, number, signal);
  // Nor will anything else come along to send the backlog.
  if (session) mailbox.inBackground(flushOutbox(mailbox));
  else await flushOutbox(mailbox, signal);

  const outgoing = outbox.withNumber(number)!;
  if (outgoing.status !== "waiting") outbox.update(number, { reported: 1 });
  return resultOf(mailbox, outgoing);
}

export async function dropMail(
  mailbox: Mailbox,
  composition: Composition,
  caller: Caller = {},
): Promise<ToolResult> {
  const method = "agentlair_mail_drop";
  const subject = `[delegate] ${composition.subject.replace(/^\[delegate\]\s*/, "")}`;
  const result = await sendMail(mailbox, { ...composition, subject }, caller)
    .catch((error): ToolResult => ({ status: "failed", error: messageOf(error) }));
  if (result.status === "failed") return { status: "error", error: result.error };
  if (result.status !== "sent") return { ...result, method };
  const message = `Left in the inbox of ${composition.to}, to be read when that agent next runs.`;
  return { status: "dropped", method, id: result.id, message };
}

function resultOf(mailbox: Mailbox, outgoing: Outgoing): ToolResult {
  const { status, maybe_sent, server_id: id, sent_at } = outgoing;
  if (status === "sent") return { status, id, sent_at };
  const message = explain(mailbox, outgoing);
  if (status === "waiting" && maybe_sent) return { status: "unknown", error: message };
  if (status !== "queued" && status !== "waiting") {
    return { status, ...id && { id }, error: message };
  }
  return { status: "queued", message, queue_size: mailbox.outbox.countUnsent() };
}

function explain(mailbox: Mailbox, outgoing: Outgoing): string {
  const { status, detail, maybe_sent } = outgoing;
  switch (status) {
    case "queued":
      return "Not sent yet: it goes out when the turn completes.";
    case "waiting":
      return [
        maybe_sent ? "It may or may not have been sent." : "Not sent yet.",
        detail ?? "It is behind other mail, or a spent quota.",
        `It is in the outbox, to be tried from ${
          isoTime(Math.max(Date.now(), dueTime(mailbox, outgoing)))
        }. Do not send it again.`,
      ].join(" ");
    case "unknown":
      return `It may or may not have been sent. ${detail}`;
    default:
      return detail ?? "";
  }
}

export function describeOutgoing(mailbox: Mailbox, outgoing: Outgoing): OutboxEntry {
  return {
    number: outgoing.number,
    status: outgoing.status,
    to: outgoing.recipients.split(","),
    subject: cleanLine(outgoing.subject, mailbox.settings.apiKey),
    created_at: isoTime(outgoing.created_at),
    detail: explain(mailbox, outgoing),
  };
}

/** Sends what is due, and what unfinished turns left queued. */
export function sendBacklog(mailbox: Mailbox, signal?: AbortSignal): Promise<void> {
  mailbox.turns.closeAbandoned();
  mailbox.outbox.release(null);
  return flushOutbox(mailbox, signal);
}

/** Tries a message now, on the operator's word, even one that was given up. */
export async function retryOutgoing(
  mailbox: Mailbox,
  number: number,
  signal?: AbortSignal,
): Promise<void> {
  await amend(mailbox, number, ["queued", "waiting", "failed", "unknown"], ({ status }) => {
    const afresh = status === "waiting" ? {} : { expires_at: null, failures: 0, reported: 0 };
    mailbox.outbox.update(number, { ...afresh, status: "waiting", turn: null, due_at: 0 });
    mailbox.meter.update(() => ({ send_after: 0 }));
  });
  await sendOne(mailbox, number, signal);
}

export function cancelOutgoing(mailbox: Mailbox, number: number): Promise<void> {
  return amend(mailbox, number, ["queued", "waiting"], ({ maybe_sent }) => {
    const status = maybe_sent ? "unknown" : "cancelled";
    mailbox.outbox.update(number, { status, turn: null, detail: "The operator cancelled it." });
  });
}

/** Changes a message while nobody is sending it. */
async function amend(
  mailbox: Mailbox,
  number: number,
  allowed: Status[],
  change: (outgoing: Outgoing) => void,
): Promise<void> {
  using lease = await waitForLease(mailbox);
  if (!lease) throw new UserError("Another process is sending mail. Try again in a moment.");
  const outgoing = mailbox.outbox.withNumber(number);
  if (outgoing && allowed.includes(outgoing.status)) return change(outgoing);
  throw new UserError(
    `Message ${number} is ${outgoing?.status ?? "not in the outbox"}. ` +
      `Pick one from \`satchel mail outbox\` that is ${allowed.join(" or ")}.`,
  );
}
