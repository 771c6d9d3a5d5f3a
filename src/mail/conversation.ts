/** What happens to mail as a turn begins and ends. */
import { flushOutbox } from "./delivery.ts";
import { frame } from "./frame.ts";
import type { Mailbox } from "./mailbox.ts";
import type { Outgoing } from "./outbox.ts";
import { summarize } from "./reading.ts";
import { checkServer, isCheckDue, PATIENCE_MS } from "./receiving.ts";
import { describeOutgoing } from "./sending.ts";
import { count, cut } from "./text.ts";
import { finishesWithin } from "./time.ts";
import type { Turn } from "./turns.ts";

/** More than could ever fit. */
const MOST_MAILS = 80;
const MOST_OUTCOMES = 5;

/** Kept by the caller from a turn's beginning to its end, so that it outlives a crash of ours. */
export interface Receipt {
  turn: string;
  /** Numbers in the inbox, and in the outbox. */
  shown: number[];
  reported: number[];
  /** How much longer this turn may wait for the server. */
  patienceMs: number;
}

export interface Opening {
  /** For the model. Empty when there is nothing to tell. */
  context: string;
  receipt: Receipt;
  /** For the operator: why the last check failed. */
  problem: string | null;
}

/** Gives a turn the oldest mail that fits in `maxChars`, and keeps that mail from other turns. */
export async function beginTurn(mailbox: Mailbox, turn: Turn, maxChars: number): Promise<Opening> {
  const { turns, store, meter } = mailbox;
  turns.open(turn);
  mailbox.inBackground(flushOutbox(mailbox));
  const patienceMs = turn.getsMail ? await checkBriefly(mailbox) : 0;
  const { context, ...numbers } = turn.getsMail
    ? store.transaction(() => claimContext(mailbox, turn, maxChars))
    : { context: "", shown: [], reported: [] };
  const receipt = { turn: turn.id, ...numbers, patienceMs };
  return { context, receipt, problem: meter.read().problem };
}

/** A completed turn settles its mail and sends its queue. Any other hands both back. */
export async function endTurn(
  mailbox: Mailbox,
  receipt: Receipt,
  { completed }: { completed: boolean },
): Promise<void> {
  const { store, inbox, outbox, turns, meter } = mailbox;
  store.transaction(() => {
    if (completed) {
      inbox.settle(receipt.turn, receipt.shown);
      for (const number of receipt.reported) outbox.update(number, { reported: 1 });
      outbox.release(receipt.turn);
      outbox.release(null);
    }
    turns.close(receipt.turn);
  });
  if (!completed) return;
  const flushed = mailbox.inBackground(flushOutbox(mailbox));
  if (receipt.patienceMs > 0 && !await finishesWithin(flushed, receipt.patienceMs)) {
    meter.update(() => ({ slow: 1 }));
  }
}

/** Starts a check if one is due, waits only for a server that was well, and returns the time left. */
async function checkBriefly(mailbox: Mailbox): Promise<number> {
  const started = performance.now();
  const { slow, failures } = mailbox.meter.read();
  const checked = isCheckDue(mailbox) && mailbox.inBackground(checkServer(mailbox));
  if (slow || failures > 0) return 0;
  if (checked && !await finishesWithin(checked, PATIENCE_MS)) {
    mailbox.meter.update(() => ({ slow: 1 }));
  }
  return Math.max(0, PATIENCE_MS - (performance.now() - started));
}

function claimContext(
  mailbox: Mailbox,
  turn: Turn,
  maxChars: number,
): { context: string; shown: number[]; reported: number[] } {
  const { inbox, outbox } = mailbox;
  const mails = inbox.ready(MOST_MAILS)
    .map((mail) => ({ ...summarize(mailbox, mail), body: mail.body }));
  const outcomes = outbox.unreported(MOST_OUTCOMES);
  const notices = outcomes.map((outgoing) => outcomeNotice(mailbox, outgoing));
  const leftBehind = outbox.countLeftBehind();
  if (leftBehind > 0) {
    notices.push(
      `An unfinished turn queued ${count(leftBehind, "message")}, to be sent when this turn ` +
        "completes. Do not write any of it again.",
    );
  }

  const fitted = frame({ mails, waiting: inbox.tally().waiting, notices }, maxChars);
  const shown = mails.slice(0, fitted.mails).map(({ number }) => number);
  inbox.claim(shown, turn.id);
  const reported = outcomes.slice(0, fitted.notices).map(({ number }) => number);
  return { context: fitted.text, shown, reported };
}

function outcomeNotice(mailbox: Mailbox, outgoing: Outgoing): string {
  const { to, subject, status, detail } = describeOutgoing(mailbox, outgoing);
  const outcome = { status, to: cut(to.join(), 200), subject, detail };
  return `A message of yours did not go out as planned: ${JSON.stringify(outcome)}`;
}
