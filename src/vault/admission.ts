/** A current Vault serves a write only after admitting it, which takes an envelope. */
import { createHmac } from "node:crypto";
import { sha256 } from "../core/digest.ts";
import { canonicalJson } from "./canonical.ts";
import { VaultRefusal } from "./errors.ts";
import type { Remember } from "./jobs.ts";
import type { Payload } from "./replies.ts";
import type { Vault } from "./vault.ts";

const ACTOR_KIND = "connector";

export interface Written {
  reply: Payload;
  /** What it would take to make the write recallable, should the Vault hold it back. */
  advice: string;
}

/** Writes with the best envelope that the Vault accepts: attested, else trusted, else none. */
export async function writeAdmitted(
  vault: Vault,
  job: Remember,
  signal: AbortSignal,
): Promise<Written> {
  const { client, settings: { admissionKey, clientName } } = vault;
  const args = rememberArguments(vault, job);
  if (job.workspace === "") {
    const advice = "It admits nothing in the global scope: set PERSEUS_VAULT_WORKSPACE or a bank.";
    return { reply: await client.call("remember", args, signal), advice };
  }

  const evaluated = {
    record_digest: sha256(args.body_json),
    source_identity: sourceIdentity(job),
    workspace_hash: job.workspace,
    actor_kind: ACTOR_KIND,
    actor_identity: clientName,
  };
  let trust: object = { source_trust: "trusted" };
  let advice = "A reviewer can approve it; PERSEUS_VAULT_ADMISSION_SOURCE_HMAC_KEY skips review.";
  if (admissionKey) {
    try {
      const { id } = await client.call("journal", {
        event_type: "admission_source",
        evaluated,
        source_attestation: attest(evaluated, clientName, admissionKey),
        acted: {},
        forward: {},
        workspace_hash: job.workspace,
      }, signal);
      trust = { source_trust: "authoritative", source_event_id: id };
      advice = `It did not take the attestation of ${clientName}: check that agent's manifest.`;
    } catch (error) {
      if (!(error instanceof VaultRefusal)) throw error;
      advice = `A reviewer can approve it. It could not be attested. ${error.message}`;
    }
  }

  const now = Date.now();
  const admission = {
    ...evaluated,
    ...trust,
    authorization_scope: job.workspace,
    ingestion_channel: "satchel",
    validated: true,
    valid_from_unix_ms: now,
    recorded_at_unix_ms: now,
    task_relevance_bps: 10_000,
  };
  try {
    return { reply: await client.call("remember", { ...args, admission }, signal), advice };
  } catch (error) {
    if (!(error instanceof VaultRefusal && error.message.includes("memory.commit"))) throw error;
    advice = `The manifest of ${clientName} lacks memory.commit, so it can only propose.`;
    return { reply: await client.call("remember", args, signal), advice };
  }
}

/** The arguments of a write that has no envelope. */
export function rememberArguments(
  { settings }: Vault,
  { category, key, workspace, body, tags, distinct }: Omit<Remember, "kind">,
): { body_json: string; [name: string]: unknown } {
  return {
    category,
    key,
    body_json: canonicalJson(body, "unicode"),
    type: "insight",
    tags,
    workspace_hash: workspace,
    agent_id: settings.clientName,
    actor_kind: ACTOR_KIND,
    skip_dedup: distinct,
  };
}

export function attest(evaluated: object, clientName: string, key: string): string {
  const signed = canonicalJson({ ...evaluated, requesting_agent_id: clientName }, "unicode");
  return createHmac("sha256", key).update(signed).digest("hex");
}

/** The Vault takes identifiers of up to 256 bytes with no spaces, and a key may be neither. */
function sourceIdentity({ category, key }: Remember): string {
  const identity = `${category}:${key}`;
  return /^[!-~]{1,256}$/.test(identity) ? identity : `sha256:${sha256(identity)}`;
}
