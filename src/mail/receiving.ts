/**
 * Brings mail from the server to the disk. Fetching a body marks it read there, so each id is on
 * disk before its fetch, and from then on the server's `read` flag counts for nothing.
 */
import { UserError } from "../core/errors.ts";
import { bareId } from "./addresses.ts";
import { AgentLairError, type Listing, READ_REACH } from "./client.ts";
import { fingerprint, type Mail } from "./inbox.ts";
import type { Mailbox } from "./mailbox.ts";

const FETCH_ATTEMPTS = 5;
/** A check that takes longer than this is not worth a turn's wait. */
export const PATIENCE_MS = 1500;

export function isCheckDue({ meter, inbox }: Mailbox): boolean {
  const hasBacklog = inbox.pending()[0]?.failures === 0;
  return meter.nextCheck(hasBacklog) <= Date.now();
}

/** Lists the inbox and fetches what is new, unless another check is running. The meter gets any fault. */
export async function checkServer(mailbox: Mailbox, signal?: AbortSignal): Promise<void> {
  using lease = mailbox.tryLease("check");
  if (!lease) return;
  const started = performance.now();
  try {
    while (await fetchRound(mailbox, signal));
    const slow = Number(performance.now() - started > PATIENCE_MS);
    mailbox.meter.update(() => ({ failures: 0, problem: null, check_after: 0, slow }));
  } catch (error) {
    // A full disk counts too, or each turn would pay to fetch a body that cannot be stored.
    if (!(error instanceof UserError)) throw error;
    if (!signal?.aborted) mailbox.meter.noteFailedCheck(error);
  }
}

/** Returns whether deleting has brought more mail within reach. */
async function fetchRound(mailbox: Mailbox, signal?: AbortSignal): Promise<boolean> {
  const { meter, inbox, store, settings } = mailbox;
  const listing = await meter.spend("reading", (client) => client.listInbox(), signal);
  const listed = store.transaction(() => {
    meter.update(() => ({ checked_at: Date.now() }));
    inbox.prune();
    return noteListing(mailbox, listing);
  });

  const tooOld: { mail: Mail; place: number }[] = [];
  for (const mail of inbox.pending()) {
    if (mailbox.closing) return false;
    const place = listed.findIndex(({ number }) => number === mail.number);
    if (place === -1) inbox.setContent(mail.number, "out_of_reach");
    else if (place >= READ_REACH) tooOld.push({ mail, place });
    else await fetchOrSkip(mailbox, mail, signal);
  }
  if (tooOld.length === 0 || !settings.mail_delete_to_reach_older) return false;

  const wanted = Math.max(...tooOld.map(({ place }) => place)) + 1 - READ_REACH;
  if (await deleteStored(mailbox, listed, wanted, signal)) return true;
  for (const { mail } of tooOld) inbox.setContent(mail.number, "out_of_reach");
  return false;
}

/** Notes every listed message, and marks those that cannot be fetched. Returns them newest first. */
function noteListing({ inbox, settings }: Mailbox, { messages, hasMore }: Listing): Mail[] {
  const canReachFurther = settings.mail_delete_to_reach_older;
  const listed = messages.toReversed().map((message, index) => {
    const followsGap = hasMore && index === 0 && !message.read && !canReachFurther;
    return inbox.note(message, { followsGap });
  }).reverse();

  listed.forEach((mail, place) => {
    if (mail.content !== "pending") return;
    if (newestWithSameId(listed, mail).number !== mail.number) {
      inbox.setContent(mail.number, "duplicate_id");
    } else if (place >= READ_REACH && !canReachFurther) {
      inbox.setContent(mail.number, "out_of_reach");
    }
  });
  return listed;
}

/** The message that the server would pick when given this one's id. */
function newestWithSameId(listed: Mail[], mail: Mail): Mail {
  const id = bareId(mail.message_id);
  return listed.find(({ message_id }) => bareId(message_id) === id) ?? mail;
}

/** A message that keeps failing goes to the back, and in the end is shown without its body. */
async function fetchOrSkip(mailbox: Mailbox, mail: Mail, signal?: AbortSignal): Promise<void> {
  try {
    await fetchBody(mailbox, mail, signal);
  } catch (error) {
    if (!(error instanceof AgentLairError) || signal?.aborted) throw error;
    const { kind, status } = error.failure;
    if (kind === "quota" || kind === "unreachable") throw error;
    const content = mail.failures + 1 < FETCH_ATTEMPTS ? "pending" : "fetch_failed";
    mailbox.inbox.setContent(mail.number, content, 1);
    // The server's reads can lag behind its lists, which is no reason to leave the rest.
    if (status !== 404) throw error;
  }
}

export async function fetchBody(mailbox: Mailbox, mail: Mail, signal?: AbortSignal): Promise<void> {
  const { meter, inbox, store } = mailbox;
  const named = { messageId: mail.message_id };
  const fetched = await meter.spend("reading", (client) => client.fetchMessage(named), signal);
  store.transaction(() => {
    if (!fetched.receivedAt || fingerprint(fetched) === mail.fingerprint) {
      return inbox.storeBody(mail, fetched);
    }
    // A newer message has the same id. It is the one that came, and our fetch marked it read.
    inbox.storeBody(inbox.note({ ...fetched, read: false }), fetched);
    inbox.setContent(mail.number, "duplicate_id");
  });
}

/** Deletes up to `wanted` messages that are whole on disk. Returns whether it deleted any. */
async function deleteStored(
  { meter, inbox }: Mailbox,
  listed: Mail[],
  wanted: number,
  signal?: AbortSignal,
): Promise<boolean> {
  const stored = listed.slice(0, READ_REACH).filter((mail) =>
    newestWithSameId(listed, mail) === mail && inbox.withNumber(mail.number)?.content === "whole"
  );
  for (const { message_id: messageId } of stored.slice(-wanted)) {
    await meter.spend("reading", (client) => client.deleteMessage({ messageId }), signal);
  }
  return stored.length > 0;
}
