/** Sends what is in the outbox. A retry is safe because each message keeps its `client_id`. */
import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs } from "../core/backoff.ts";
import { AgentLairError, type SendResult } from "./client.ts";
import { objectionTo } from "./composing.ts";
import type { Mailbox } from "./mailbox.ts";
import type { Outgoing, Progress } from "./outbox.ts";
import { cleanLine } from "./text.ts";
import { DAY_MS, HOUR_MS, isoTime, MINUTE_MS } from "./time.ts";

/** The server records a `client_id` a moment after it sends, so no retry may be instant. */
const BACKOFF = { firstMs: MINUTE_MS / 2, longestMs: 4 * HOUR_MS };
/** It forgets the id after a day. The margin lets the last retry arrive before that. */
const RETRY_WINDOW_MS = DAY_MS - MINUTE_MS;
const TOO_LATE = "Given up after 24 hours.";
const LEASE_WAIT_MS = 35_000;

/** Sends all that is due, and sets an alarm for the rest. */
export async function flushOutbox(mailbox: Mailbox, signal?: AbortSignal): Promise<void> {
  while (nextDue(mailbox) <= Date.now()) {
    using lease = await waitForLease(mailbox, signal);
    if (!lease) break;
    // The lease's last holder may have sent it.
    if (nextDue(mailbox) <= Date.now()) await attempt(mailbox, mailbox.outbox.next()!, signal);
  }
  const due = nextDue(mailbox);
  if (due < Infinity) mailbox.setAlarm(due, () => flushOutbox(mailbox));
}

/** Sends one message ahead of the others, if its time has come. */
export async function sendOne(
  mailbox: Mailbox,
  number: number,
  signal?: AbortSignal,
): Promise<void> {
  using lease = await waitForLease(mailbox, signal);
  const outgoing = mailbox.outbox.withNumber(number)!;
  if (lease && outgoing.status === "waiting" && dueTime(mailbox, outgoing) <= Date.now()) {
    await attempt(mailbox, outgoing, signal);
  }
}

export function dueTime({ meter }: Mailbox, { due_at }: Outgoing): number {
  return Math.max(due_at, meter.read().send_after);
}

function nextDue(mailbox: Mailbox): number {
  const next = mailbox.outbox.next();
  return next ? dueTime(mailbox, next) : Infinity;
}

/** Waits out one attempt by another sender. */
export async function waitForLease(
  mailbox: Mailbox,
  signal?: AbortSignal,
): Promise<Deno.FsFile | undefined> {
  const deadline = performance.now() + LEASE_WAIT_MS;
  while (!signal?.aborted && performance.now() < deadline) {
    const lease = mailbox.tryLease("send");
    if (lease) return lease;
    await sleep(25);
  }
  return undefined;
}

async function attempt(mailbox: Mailbox, outgoing: Outgoing, signal?: AbortSignal): Promise<void> {
  const { outbox, meter, settings } = mailbox;
  const { number, subject, text, in_reply_to, client_id: clientId } = outgoing;
  const to = outgoing.recipients.split(",");
  const expires_at = outgoing.expires_at ?? Date.now() + RETRY_WINDOW_MS;
  const isLate = expires_at <= Date.now();
  // What surely never went out gets a last try however late, since nothing may have been running.
  const objection = isLate && outgoing.maybe_sent
    ? `${TOO_LATE} ${outgoing.detail}`
    : objectionTo(to, mailbox);
  if (objection) return outbox.update(number, givenUp(outgoing.maybe_sent, objection));

  // Each failure quadruples the wait, since a failed send uses up quota too.
  const wait = backoffMs(2 * outgoing.failures + 1, BACKOFF);
  const retryTime = () => Math.min(expires_at, Date.now() + wait);
  // Stored first, as what will be true if this process dies before the answer.
  outbox.update(number, {
    expires_at,
    due_at: retryTime(),
    failures: outgoing.failures + 1,
    maybe_sent: 1,
    detail: "An attempt to send it has had no answer.",
  });
  try {
    const draft = { to, subject, text, inReplyTo: in_reply_to ?? undefined, clientId };
    const result = await meter.spend("sending", (client) => client.sendMessage(draft), signal);
    outbox.update(number, afterAnswer(result, settings.apiKey));
  } catch (error) {
    if (!(error instanceof AgentLairError)) throw error;
    const { failure: { kind, retryAt }, message: detail } = error;
    const maybe_sent = kind === "unknown" ? 1 : outgoing.maybe_sent;
    if (retryAt) meter.update(() => ({ send_after: retryAt }));
    if (kind === "refused" || isLate) {
      return outbox.update(number, givenUp(maybe_sent, isLate ? `${TOO_LATE} ${detail}` : detail));
    }
    // A spent quota stops every message, so this one keeps its place in the line.
    const { failures, due_at } = outgoing;
    const next = kind === "quota" ? { failures, due_at } : { due_at: retryTime() };
    outbox.update(number, { ...next, maybe_sent, detail });
  }
}

function afterAnswer(result: SendResult, apiKey: string): Partial<Progress> {
  const line = (text: string) => cleanLine(text, apiKey);
  const answered = { status: result.status, server_id: result.id ? line(result.id) : null };
  switch (result.status) {
    case "sent":
      return { ...answered, sent_at: line(result.sentAt ?? isoTime(Date.now())), detail: null };
    case "undelivered": {
      const who = result.undelivered.map(({ address, error }) => `${address} (${error ?? "?"})`);
      const detail = `Not delivered to ${line(who.join(", "))}. Any other recipient has it.`;
      return { ...answered, detail };
    }
    case "held": {
      const why = result.reason === "approval"
        ? "as a draft until the account's owner approves it"
        : "because it has no mail provider";
      return { ...answered, detail: `Not sent: AgentLair holds it ${why}. Do not send it again.` };
    }
  }
}

function givenUp(maybe_sent: number, detail: string): Partial<Progress> {
  return { status: maybe_sent ? "unknown" : "failed", maybe_sent, detail };
}
