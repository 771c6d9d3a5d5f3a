/** What is recorded when an action is over. It goes through the outbox, so an outage loses none. */
import * as z from "zod";
import { deadline, unlessAborted } from "../../core/deadline.ts";
import { isRecord, parseJson } from "../../core/validate.ts";
import { digestOf, parseExactly } from "../canonical.ts";
import type { Vault } from "../vault.ts";

const SEND_MS = 2000;

/** All that is needed to finish a call's actions, even in another process than began them. */
export const ticketSchema = z.array(z.object({
  action_id: z.string(),
  actor_agent_id: z.string(),
  lease: z.object({ lease_id: z.string(), holder_id: z.string() }).optional(),
}));

export type Ticket = z.output<typeof ticketSchema>;

/** How the tool ended: the JSON text of its result, or the type of what it threw. */
export type Ending = { resultJson: string } | { exceptionType: string };

export interface Verdict {
  outcome: "executed" | "failed" | "cancelled" | "denied";
  outcome_hash: string;
}

export function verdictOf(ending: Ending): Verdict {
  if ("exceptionType" in ending) {
    const evidence = { exception_type: ending.exceptionType };
    return { outcome: "failed", outcome_hash: digestOf(evidence, "ascii") };
  }
  return {
    outcome: hasFailed(JSON.parse(ending.resultJson)) ? "failed" : "executed",
    outcome_hash: digestOf({ result: parseExactly(ending.resultJson) }, "ascii"),
  };
}

/** The verdict on an action whose tool never ran. */
export function notRun(outcome: "cancelled" | "denied"): Verdict {
  return { outcome, outcome_hash: digestOf({ outcome }, "ascii") };
}

/** Stores each receipt and release, and waits a moment for them to be sent. */
export async function fileReceipts(vault: Vault, ticket: Ticket, verdict: Verdict): Promise<void> {
  const { store, outbox, receipts, client } = vault;
  const calls = ticket.flatMap(({ lease, ...action }) => [
    { verb: "action_complete", args: { ...action, ...verdict } } as const,
    ...lease ? [{ verb: "action_lease_release", args: lease } as const] : [],
  ]);
  if (calls.length === 0) return;
  const signal = deadline(SEND_MS);
  try {
    store.transaction(() => calls.forEach((call) => outbox.add({ kind: "receipt", ...call })));
  } catch (diskFault) {
    // A full disk need not cost the receipt, nor leave the target leased.
    for (const { verb, args } of calls) {
      await client.call(verb, args, signal).catch(() => Promise.reject(diskFault));
    }
    return;
  }
  await unlessAborted(receipts.drain(), signal);
}

function hasFailed(given: unknown): boolean {
  const result = typeof given === "string" ? parseJson(given) : given;
  if (!isRecord(result)) return false;
  const { success, exit_code, error = null } = result;
  return success === false || (Number.isInteger(exit_code) && exit_code !== 0) ||
    !["null", '""', "[]", "{}"].includes(JSON.stringify(error));
}
