import type { Check } from "../core/feature.ts";
import { AgentLairError } from "./client.ts";
import type { Mailbox } from "./mailbox.ts";
import { count } from "./text.ts";

/** Lists one message, which proves the key and the address and marks nothing read. */
export async function checkMailbox(mailbox: Mailbox): Promise<Check[]> {
  return [await checkAccount(mailbox), ...checkOutbox(mailbox)];
}

async function checkAccount({ meter, inbox, address, settings }: Mailbox): Promise<Check> {
  const name = "mail";
  try {
    await meter.spend("reading", (client) => client.listInbox(1));
  } catch (error) {
    if (!(error instanceof AgentLairError)) throw error;
    const status = error.failure.kind === "quota" ? "warn" : "fail";
    return { name, status, detail: `cannot list the inbox of ${address}`, fix: error.message };
  }
  // Whatever was wrong has been mended, so the next turn need not wait out the backoff.
  meter.update(() => ({ failures: 0, problem: null, check_after: 0 }));
  const detail = `${address} answers; ${count(inbox.tally().waiting, "message")} waiting here; ` +
    `${meter.read().requests} of ${settings.mail_requests_per_day} requests used today`;
  return { name, status: "ok", detail };
}

function checkOutbox({ outbox }: Mailbox): Check[] {
  const unsent = outbox.countUnsent() + outbox.unreported(1000).length;
  if (unsent === 0) return [];
  return [{
    name: "mail outbox",
    status: "warn",
    detail: `${count(unsent, "message")} not sent`,
    fix: "Run `satchel mail outbox` to see why.",
  }];
}
