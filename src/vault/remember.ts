/** Sends one memory, and finds out what really became of it. */
import { writeAdmitted, type Written } from "./admission.ts";
import { VaultRefusal } from "./errors.ts";
import type { Outcome, Remember } from "./jobs.ts";
import { memoriesIn, type Memory } from "./memories.ts";
import { profileFor } from "./search.ts";
import { head, oneLine } from "./text.ts";
import type { Vault } from "./vault.ts";

export async function sendRemember(
  vault: Vault,
  job: Remember,
  signal: AbortSignal,
): Promise<Outcome> {
  await requireManifestForBank(vault, job.workspace, signal);
  // Noted first, since the write may arrive even if its answer does not.
  const isNew = vault.holders.addProposal(job);
  const written = await writeAdmitted(vault, job, signal).catch((error) => {
    if (error instanceof VaultRefusal && isNew) vault.holders.dropProposal(job);
    throw error;
  });
  const outcome = await judge(vault, job, written, signal);
  if (outcome.status === "stored" || outcome.status === "merged") vault.holders.dropProposal(job);
  if (job.supersedes === undefined) return outcome;

  const obstacle = outcome.status === "stored"
    ? await supersede(vault, job, job.supersedes, signal)
    : "The new memory cannot be recalled.";
  const news = obstacle ? `was left as it is. ${obstacle}` : "is superseded.";
  const detail = `${outcome.detail} ${job.supersedes} ${news}`;
  return { ...outcome, superseded: !obstacle, detail };
}

/** A project's file can name any bank, and the Vault itself leaves one with no manifest open. */
export async function requireManifestForBank(
  { client, settings, isEnforcing }: Vault,
  workspace_hash: string,
  signal: AbortSignal,
): Promise<void> {
  if (!isEnforcing || ["", settings.workspace].includes(workspace_hash)) return;
  const agent_id = settings.agentId ?? settings.clientName;
  if ((await client.call("authority_get", { agent_id, workspace_hash }, signal)).authority) return;
  throw new VaultRefusal(
    `In enforce mode, writing to this bank needs an authority manifest for ${agent_id} in the ` +
      `workspace ${workspace_hash}.`,
  );
}

async function judge(
  vault: Vault,
  job: Remember,
  { reply, advice }: Written,
  signal: AbortSignal,
): Promise<Outcome> {
  const action = String(reply.action ?? "");
  if (reply.quarantined || action.startsWith("quarantined") || reply.quarantine_id) {
    const detail = "The Vault holds it in quarantine. An operator must release it.";
    return { status: "held", detail };
  }
  if (reply.ok !== true) {
    const reason = reply.error ?? reply.reason ?? reply.note ?? "it gave no reason";
    throw new VaultRefusal(oneLine(`The Vault did not store it: ${reason}.`, 800));
  }
  if (reply.deduped || action.startsWith("deduped")) {
    const twin = await readBack(vault, job, reply.merged_into ?? reply.id, signal);
    const detail = "The Vault merged it with a memory much like it, so this key does not exist. " +
      (twin ? `That memory is ${twin.key}.` : "That memory cannot be recalled yet.") +
      " To keep both, give this one a key.";
    return { status: "merged", detail, merged_into: twin?.key };
  }
  // Some releases say that they hold a write back and serve it all the same.
  const isHeldBack = reply.serveable === false || reply.proposed === true;
  if (isHeldBack && !await readBack(vault, job, reply.id, signal)) {
    const detail = `The Vault holds it for review, and will not recall it until then. ${advice}`;
    return { status: "pending_review", detail };
  }
  return { status: "stored", detail: "Stored, and ready to be recalled." };
}

async function readBack(
  { client }: Vault,
  { category, workspace, body }: Remember,
  id: unknown,
  signal: AbortSignal,
): Promise<Memory | undefined> {
  const query = head(body.summary, 200);
  const args = { query, category, limit: 50, workspace_hash: workspace, ...profileFor(category) };
  try {
    return memoriesIn(await client.call("recall", args, signal)).find((found) => found.id === id);
  } catch (error) {
    if (error instanceof VaultRefusal) return undefined;
    throw error;
  }
}

/** Marks the older memory as replaced, or says why that is not safe. */
async function supersede(
  { client, holders }: Vault,
  job: Remember,
  older: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { category, key } = job;
  if (older === key) return "A memory cannot replace itself.";
  try {
    const [from, to] = await Promise.all(
      [{ ...job, key: older }, job].map((address) => holders.of(address, signal)),
    );
    if (!from!.served) return "There is no such memory here.";
    if (from!.shared || to!.shared) return "Another workspace may use these keys: forget it.";
    await client.call("supersede", {
      from_category: category,
      from_key: older,
      to_category: category,
      to_key: key,
      reason: "replaced by a newer memory",
    }, signal);
    return undefined;
  } catch (error) {
    if (error instanceof VaultRefusal) return error.message;
    throw error;
  }
}
