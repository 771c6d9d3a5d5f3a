/** Judges whether a list of source references is evidence enough to act on. It sees no content. */
import * as z from "zod";
import { validate } from "../core/validate.ts";
import { digestOf, parseExactly } from "./canonical.ts";

const PROVENANCE = [
  ...["id", "content_hash", "valid_from", "valid_to"],
  ...["recorded_at", "scope", "trust_class"],
];
const RAW_CONTENT = [
  ...["content", "body", "body_json", "prompt"],
  ...["context", "arguments", "secret", "token"],
];

const source = z.record(z.string(), z.unknown());
type Source = z.output<typeof source>;

const soundSource = source
  .refine(hasProvenance, `it needs all of ${PROVENANCE.join(", ")}`)
  .refine(({ content_hash }) => /^[0-9a-f]{64}$/i.test(`${content_hash}`), "bad content_hash")
  .refine(
    ({ valid_from: from, valid_to: to }) =>
      typeof from !== "number" || typeof to !== "number" || from <= to,
    "valid_to is before valid_from",
  )
  .refine((given) => !RAW_CONTENT.some((field) => field in given), "it carries raw content");

const requestSchema = z.object({
  sources: z.array(soundSource).max(10_000),
  decision: z.enum(["allow", "constrain", "interrupt", "recover", "abstain"]).optional(),
  reason_codes: z.array(z.string()).optional(),
  stage_refs: z.array(z.string()).default([]),
});

/** The hash-only projection for a request, given as JSON text so that its numbers hash true. */
export function contextDecision(requestJson: string, workspace: string): object {
  const lead = "invalid context decision projection";
  const request = validate(requestSchema, JSON.parse(requestJson), lead);
  const { sources: exact } = parseExactly(requestJson) as { sources: unknown };
  const [decision, ...reasons] = decide(request.sources, workspace);
  const contract = {
    schema_version: "perseus-evidence-control/v1",
    source_refs: exact,
    selection_digest: digestOf(exact, "unicode"),
    decision: request.decision ?? decision,
    reason_codes: request.reason_codes?.length ? request.reason_codes : reasons,
    stage_refs: request.stage_refs,
    sensitive_payload: "not_captured",
  };
  const contract_digest = digestOf(contract, "unicode");
  return { ...contract, source_refs: request.sources, contract_digest };
}

/** The decision, then its reason codes. A source without provenance was refused before this. */
function decide(sources: Source[], workspace: string): string[] {
  const some = (field: string, ...values: unknown[]) =>
    sources.some((source) => values.includes(source[field]));
  if (sources.length === 0) return ["abstain", "missing_evidence"];
  if (some("timeout", true)) return ["abstain", "context_timeout"];
  if (some("evidence_sufficient", false)) return ["abstain", "insufficient_evidence"];
  if (some("evidence_status", "contradictory", "conflicting")) {
    return ["recover", "contradictory_evidence", "refresh_or_resolve_evidence"];
  }
  if (some("evidence_status", "stale", "superseded")) {
    return ["recover", "stale_evidence", "refresh_or_resolve_evidence"];
  }
  if (workspace && sources.some(({ scope }) => scope !== workspace)) {
    return ["constrain", "scope_mismatch", "revalidate_before_action"];
  }
  if (some("trust_class", "untrusted", "unknown", "quarantined")) {
    return ["constrain", "untrusted_evidence", "isolate_non_authoritative_context"];
  }
  return ["allow", "evidence_in_scope"];
}

function hasProvenance(given: Source): boolean {
  return PROVENANCE.every((field) => field in given);
}
