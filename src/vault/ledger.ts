/** Tells a Perseus Ledger that memories were served. It learns a digest, and nothing else. */
import { sha256 } from "../core/digest.ts";
import { messageOf } from "../core/errors.ts";
import { digestOf } from "./canonical.ts";
import type { Memory } from "./memories.ts";
import type { VaultSettings } from "./settings.ts";

const TIMEOUT_MS = 3000;

const inFlight = new Set<Promise<void>>();

/** Returns at once. A Ledger that is down loses the event and disturbs nothing. */
export function recordServed({ ledger }: VaultSettings, memories: Memory[]): void {
  if (!ledger || memories.length === 0) return;
  const sending = send(ledger.url, ledger.key, memories)
    .catch((error) => {
      const reason = messageOf(error).replaceAll(ledger.key, "");
      console.error(`The Ledger did not record a recall: ${reason}`);
    })
    .finally(() => inFlight.delete(sending));
  inFlight.add(sending);
}

/** For a process that is about to end. */
export async function ledgerSettled(): Promise<void> {
  await Promise.all(inFlight);
}

async function send(base: string, apiKey: string, memories: Memory[]): Promise<void> {
  const served = memories.map(({ id, category, key, text }) => (
    { id, category, key, text_sha256: sha256(text) }
  ));
  const reference = `recall:${crypto.randomUUID()}`;
  const response = await fetch(`${base.replace(/\/+$/, "")}/v1/usage`, {
    method: "POST",
    headers: {
      "authorization": `Bearer ${apiKey}`,
      "content-type": "application/json",
      "idempotency-key": reference,
    },
    body: JSON.stringify({
      provider: "perseus-vault",
      context_render_schema: "perseus-context-render-trace/v1",
      served_memory_provenance_hash: digestOf(served, "unicode"),
      external_ref: reference,
      input_tokens: 0,
      output_tokens: 0,
      cost_usd: 0,
    }),
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`it answered HTTP ${response.status}`);
}
