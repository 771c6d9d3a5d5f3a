import { deadline, unlessAborted } from "../core/deadline.ts";
import { messageOf } from "../core/errors.ts";
import type { Settings } from "../core/settings.ts";
import { authorityMode, type Mode } from "./authority/settings.ts";
import type { Bank } from "./bank.ts";
import type { Job } from "./jobs.ts";
import { LIFECYCLE_CAPABILITIES } from "./lifecycle.ts";
import { openSession } from "./sessions.ts";

const TIMEOUT_MS = 10_000;

export interface Status {
  url: string;
  url_source: string;
  /** Why the Vault cannot be used, or null when it answers. */
  fault: string | null;
  workspace: string;
  bank: Bank | null;
  authority_mode: Mode;
  waiting: number;
  waiting_for_another_url: number;
  /** Writes from this machine that could not be recalled when they were made. */
  held_for_review: number;
  refused: { job: Job; reason: string }[];
  capabilities: typeof LIFECYCLE_CAPABILITIES;
}

/** Asks the Vault how it is, and sends it whatever waits. */
export async function statusOf(settings: Settings, cwd: string): Promise<Status> {
  const { vault, workspace, bank } = openSession(settings, { cwd });
  const signal = deadline(TIMEOUT_MS);
  const fault = await vault.client.call("health", {}, signal).then(
    ({ status }) => status === "unhealthy" ? "The Vault says that it is unhealthy." : null,
    messageOf,
  );
  if (fault === null) await unlessAborted(vault.drain(), signal);
  return {
    url: vault.address,
    url_source: vault.settings.urlSource,
    fault,
    workspace,
    bank: bank ?? null,
    authority_mode: authorityMode(settings),
    waiting: vault.outbox.waiting(),
    waiting_for_another_url: vault.outbox.waitingElsewhere(),
    held_for_review: vault.holders.countProposals(),
    refused: vault.outbox.refused(),
    capabilities: LIFECYCLE_CAPABILITIES,
  };
}
