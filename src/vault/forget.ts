/** Retires one memory, in one workspace. */
import { rememberArguments } from "./admission.ts";
import { VaultRefusal } from "./errors.ts";
import type { Forget, Outcome } from "./jobs.ts";
import { discardNotesLike } from "./notes.ts";
import { requireManifestForBank } from "./remember.ts";
import type { Vault } from "./vault.ts";

const NOT_FOUND: Outcome = {
  status: "not_found",
  detail: "There is no memory with that category and key here. A recall shows the right ones.",
};

export async function sendForget(vault: Vault, job: Forget, signal: AbortSignal): Promise<Outcome> {
  const { served, proposed, shared } = await vault.holders.of(job, signal);
  if (!served && !proposed) return NOT_FOUND;
  await requireManifestForBank(vault, job.workspace, signal);
  if (served) discardNotesLike(vault, job.workspace, served.text);
  const outcome = await (shared ? blank : archive)(vault, job, signal);
  vault.holders.dropProposal(job);
  return outcome;
}

/** The server's own forget, which takes the key from every workspace. */
async function archive({ client }: Vault, job: Forget, signal: AbortSignal): Promise<Outcome> {
  const { category, key, reason } = job;
  const { found } = await client.call("forget", { category, key, reason }, signal);
  return found === true ? { status: "forgotten", detail: "Forgotten." } : NOT_FOUND;
}

/** A write does stay in its workspace, so an empty one retires ours and spares the others. */
async function blank(vault: Vault, job: Forget, signal: AbortSignal): Promise<Outcome> {
  const body = { summary: "", forgotten: crypto.randomUUID() };
  const args = rememberArguments(vault, { ...job, body, tags: [], distinct: true });
  const { action } = await vault.client.call("remember", args, signal);
  if (action === "created") return NOT_FOUND;
  if (action !== "updated") {
    throw new VaultRefusal(
      "Not forgotten: another workspace may have the same key, and the Vault would not empty " +
        "this one alone. Ask its operator to erase it.",
    );
  }
  const detail = "Forgotten here. Another workspace may have the same key, so this memory was " +
    "emptied and not archived.";
  return { status: "forgotten", detail };
}
