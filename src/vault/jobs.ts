/** What the outbox holds, and what can come of it. Both are stored as JSON. */
import type { Address } from "./memories.ts";

export interface Remember extends Address {
  kind: "remember";
  body: { summary: string; [field: string]: string };
  tags: string[];
  /** Keep its own key even where the Vault holds something much like it. */
  distinct?: boolean;
  supersedes?: string;
}

export interface Forget extends Address {
  kind: "forget";
  reason: string;
}

/** The end of an authorized action. An intent is never queued: it would be stale when sent. */
export interface Receipt {
  kind: "receipt";
  verb: "action_complete" | "action_lease_release";
  args: Record<string, string>;
}

export type Job = Remember | Forget | Receipt;

export interface Outcome {
  status:
    | "stored"
    | "pending_review"
    | "merged"
    | "held"
    | "forgotten"
    | "not_found"
    | "queued"
    | "cancelled"
    | "refused";
  /** What happened, in a sentence or two. */
  detail: string;
  /** The key of the memory that this one was merged into. */
  merged_into?: string;
  superseded?: boolean;
}
