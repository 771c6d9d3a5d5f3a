/** The Vault's record of one action, from intent to lease. Every reply is checked, not trusted. */
import * as z from "zod";
import { sha256 } from "../../core/digest.ts";
import { UserError } from "../../core/errors.ts";
import { parseJson } from "../../core/validate.ts";
import { canonicalJson } from "../canonical.ts";
import type { VaultClient } from "../client.ts";
import { assertWithin, parseConstraints } from "./constraints.ts";
import { isBound, type Need } from "./needs.ts";

const LEASE_SECONDS = 900;

const actionSchema = z.object({
  id: z.string().min(1),
  manifest_id: z.string(),
  status: z.string(),
  capability: z.string(),
  intent_hash: z.string(),
  approval_required: z.boolean(),
  approval_ref: z.string().nullish(),
  resource_constraints_json: z.string().nullish(),
});

/** What all the actions of one tool call have in common. */
export interface Intent {
  agent_id: string;
  workspace_hash: string;
  scope_anchor: string;
  external_ref: string;
  intent_hash: string;
}

export class Action {
  #record: z.output<typeof actionSchema>;
  lease?: { lease_id: string; holder_id: string };

  private constructor(
    private readonly client: VaultClient,
    readonly need: Need,
    readonly intent: Intent,
    reply: unknown,
  ) {
    this.#record = readAction(reply);
  }

  static async declare(
    client: VaultClient,
    { need, intent, callId }: { need: Need; intent: Intent; callId: string },
    signal: AbortSignal,
  ): Promise<Action> {
    const { capability, constraints } = need;
    // Actions on one target share a key, so that their leases contend.
    const target = constraints.resource_ref ?? constraints.merchant_ref;
    const reply = await client.call("action_intent", {
      ...intent,
      capability,
      action_key: `hermes:${capability}:${target === null ? callId : sha256(target)}`,
      resource_constraints_json: canonicalJson(constraints, "ascii"),
    }, signal);
    return new Action(client, need, intent, reply);
  }

  get id(): string {
    return this.#record.id;
  }

  get manifestId(): string {
    return this.#record.manifest_id;
  }

  get status(): string {
    return this.#record.status;
  }

  get approvalRef(): string | undefined {
    return this.#record.approval_ref || undefined;
  }

  get awaitsApproval(): boolean {
    return this.#record.approval_required && this.status === "approval_requested";
  }

  /** Whether the Vault would take a receipt for it. */
  get isAuthorized(): boolean {
    return this.#record.approval_required
      ? this.status === "approval_granted" && this.approvalRef !== undefined
      : this.status === "intent";
  }

  /** Throws unless the Vault's record is of this very call, and lets it go ahead or be approved. */
  assertSound(): void {
    const { capability, constraints } = this.need;
    const record = this.#record;
    if (this.status === "denied") throw new UserError(this.#whyDenied());
    if (!this.isAuthorized && !this.awaitsApproval) {
      throw new UserError(`The Vault has the action as ${JSON.stringify(this.status)}.`);
    }
    if (record.capability !== capability || record.intent_hash !== this.intent.intent_hash) {
      throw new UserError("The Vault answered about another action.");
    }
    if (capability === "payment" && !record.approval_required) {
      throw new UserError("A payment needs a manifest that requires approval for it.");
    }
    // Values are compared, since the Vault hashes text outside ASCII differently.
    const recorded = parseConstraints(parseJson(record.resource_constraints_json || "{}"));
    assertWithin(constraints, recorded);
    assertWithin(recorded, constraints);
  }

  async decide(approver: string, isGranted: boolean, signal: AbortSignal): Promise<void> {
    const decision = isGranted ? "granted" : "denied";
    const args = { action_id: this.id, approver_principal: approver, decision };
    this.#record = readAction(await this.client.call("action_approve", args, signal));
  }

  async takeLease(holder_id: string, signal: AbortSignal): Promise<void> {
    const args = { action_id: this.id, holder_id, ttl_seconds: LEASE_SECONDS };
    const { id } = await this.client.call("action_lease_acquire", args, signal);
    if (typeof id !== "string" || id === "") throw new UserError("The Vault gave no lease.");
    this.lease = { lease_id: id, holder_id };
  }

  #whyDenied(): string {
    const target = this.need.constraints.resource_ref ?? this.need.constraints.merchant_ref;
    const lead = "RESOURCE_CONSTRAINT_MISMATCH: the manifest denies";
    if (target !== null) return `${lead} this for ${target}.`;
    if (!isBound(this.need)) return `${lead} this.`;
    return `${lead} a target that is not known. Run the command by itself, naming its target.`;
  }
}

function readAction(reply: unknown): z.output<typeof actionSchema> {
  const action = actionSchema.safeParse(reply).data;
  if (!action) throw new UserError("The Vault's answer is not an action.");
  return action;
}
