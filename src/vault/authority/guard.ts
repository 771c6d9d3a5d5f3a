/** Decides whether a tool call may run: intent, approval and lease before, a receipt after. */
import { deadline, unlessAborted } from "../../core/deadline.ts";
import { messageOf, UserError } from "../../core/errors.ts";
import { type Settings, valueAt } from "../../core/settings.ts";
import type { ToolContext } from "../../core/tool.ts";
import { isRecord } from "../../core/validate.ts";
import { digestOf, parseExactly } from "../canonical.ts";
import { oneLine } from "../text.ts";
import { openVault, type Vault } from "../vault.ts";
import { Action, type Intent } from "./actions.ts";
import { type Need, needsOf } from "./needs.ts";
import {
  type Ending,
  fileReceipts,
  notRun,
  type Ticket,
  ticketSchema,
  verdictOf,
} from "./receipts.ts";
import { originOf } from "./repositories.ts";
import {
  APPROVER_VARIABLE,
  type AuthoritySettings,
  authoritySettings,
  capabilityOverrides,
} from "./settings.ts";

/** How long the Vault has for all the steps before an approval, and again for those after it. */
const ENFORCE_MS = 10_000;
const SHADOW_MS = 2000;

export interface Request {
  tool: string;
  /** JSON text, so that numbers hash as they were written. */
  argsJson: string;
  callId: string;
  cwd: string;
  /** Whether shell commands run on this machine. */
  isLocal: boolean;
  /** Whether an approval would come from a person, and not from a rule that says yes to all. */
  isAttended: boolean;
  /** The host's context decision for this turn, if it made one. */
  projection?: unknown;
}

export interface Blocked {
  error: string;
  action_id?: string;
  approval_ref?: string;
}

/** A call runs only with a ticket. In shadow mode it may have both, and `blocked` is for the log. */
export interface Decision {
  ticket?: Ticket;
  blocked?: Blocked;
}

type Context = Omit<ToolContext, "cwd">;

/** Never throws: whatever goes wrong is a reason to block. */
export async function authorize(request: Request, context: Context): Promise<Decision> {
  let attempt: Attempt | undefined;
  try {
    const args: unknown = JSON.parse(request.argsJson);
    if (!isRecord(args)) throw new UserError("The tool's arguments are not an object.");
    const call = { tool: request.tool, args, directory: request.isLocal ? request.cwd : undefined };
    const needs = await needsOf(call, capabilityOverrides(context.settings));
    if (needs.length === 0) return { ticket: [] };
    assertContextAllows(request.projection);
    attempt = new Attempt(request, context);
    return { ticket: await attempt.run(needs) };
  } catch (error) {
    // The cause of the block is what matters, even if tidying up fails too.
    const ticket = await attempt?.abandon().catch((fault) => void console.error(messageOf(fault)));
    const subject = attempt?.capability ?? "tool execution";
    return {
      ticket,
      blocked: {
        error: `Vault authority blocked ${subject}: ${messageOf(error)}`,
        action_id: attempt?.action?.id,
        approval_ref: attempt?.action?.approvalRef,
      },
    };
  }
}

/** Records how an authorized call ended, and gives up its leases. */
export function recordOutcome(settings: Settings, ticket: unknown, ending: Ending): Promise<void> {
  return fileReceipts(openVault(settings), ticketSchema.parse(ticket), verdictOf(ending));
}

function assertContextAllows(projection: unknown): void {
  if (projection === undefined || projection === null) return;
  const decision = String(valueAt(projection, "decision"));
  if (["allow", "constrain", "recover"].includes(decision)) return;
  throw new UserError(`The context decision is ${decision}, so there is no evidence to act on.`);
}

/** The actions of one tool call. It runs only if all of them are authorized. */
class Attempt {
  readonly #authority: AuthoritySettings;
  readonly #vault: Vault;
  readonly #actions: Action[] = [];
  readonly #callId: string;
  /** What was being decided last, for the message of a block. */
  capability?: string;
  action?: Action;

  constructor(private readonly request: Request, private readonly context: Context) {
    this.#authority = authoritySettings(context.settings);
    this.#vault = openVault(context.settings);
    // Some models number their calls from one in every session.
    this.#callId = `${request.callId}:${crypto.randomUUID().slice(0, 8)}`;
  }

  async run(needs: Need[]): Promise<Ticket> {
    const isShadow = this.#authority.mode === "shadow";
    let signal = deadline(isShadow ? SHADOW_MS : ENFORCE_MS, this.context.signal);
    // A release that still waits would make us contend with our own lease.
    if (!isShadow) await unlessAborted(this.#vault.receipts.drain(), signal);
    await this.#declare(needs, signal);
    // A question or a lease would change what happens, here or for another agent.
    if (isShadow) return this.#ticket();

    for (const action of this.#actions.filter((action) => action.awaitsApproval)) {
      signal = await this.#approve(this.#turnTo(action));
    }
    for (const action of this.#actions) {
      const holder = `hermes:${this.#authority.agentId}:${this.#callId}`;
      await this.#turnTo(action).takeLease(holder, signal);
    }
    this.context.signal.throwIfAborted();
    return this.#ticket();
  }

  /** Closes the actions of a call that will not run. In shadow mode it runs, and keeps them. */
  async abandon(): Promise<Ticket | undefined> {
    if (this.#authority.mode === "shadow") return this.#ticket();
    const denied = this.#ticket((action) => action.status === "approval_denied");
    await fileReceipts(this.#vault, denied, notRun("denied"));
    await fileReceipts(this.#vault, this.#ticket(), notRun("cancelled"));
    return undefined;
  }

  async #declare(needs: Need[], signal: AbortSignal): Promise<void> {
    const intent = await this.#intent();
    for (const need of needs) {
      [this.capability, this.action] = [need.capability, undefined];
      const declared = { need, intent, callId: this.#callId };
      const action = await Action.declare(this.#vault.client, declared, signal);
      this.#actions.push(action);
      this.#turnTo(action).assertSound();
    }
  }

  async #intent(): Promise<Intent> {
    const { agentId, workspace, scope, externalRef } = this.#authority;
    const { tool, argsJson, cwd } = this.request;
    const anchor = scope ?? await originOf(cwd) ?? `hermes:workspace:${workspace}`;
    return {
      agent_id: agentId,
      workspace_hash: workspace,
      scope_anchor: anchor,
      external_ref: externalRef ?? anchor,
      intent_hash: digestOf({ tool, args: parseExactly(argsJson) }, "ascii"),
    };
  }

  /** Asks a person and records the answer. Returns a new deadline, since people take their time. */
  async #approve(action: Action): Promise<AbortSignal> {
    const { approver } = this.#authority;
    if (!approver) {
      throw new UserError(`It needs approval. Set ${APPROVER_VARIABLE} to record one.`);
    }
    if (!this.request.isAttended) {
      throw new UserError("It needs a person's approval, and this session asks nobody.");
    }
    const key = `perseus-vault:${action.id}`;
    const isGranted = await this.context.approve({ reason: this.#describe(action.need), key });
    this.context.signal.throwIfAborted();
    const signal = deadline(ENFORCE_MS, this.context.signal);
    await action.decide(approver, isGranted, signal);
    if (!isGranted) throw new UserError("Approval was denied.");
    action.assertSound();
    if (!action.isAuthorized) throw new UserError("The Vault did not record the approval.");
    // The Vault checks a manifest at the intent alone, and it may have been revoked since.
    const { agent_id, workspace_hash } = action.intent;
    const { authority } = await this.#vault.client
      .call("authority_get", { agent_id, workspace_hash }, signal);
    if (valueAt(authority, "id") !== action.manifestId) {
      throw new UserError("The manifest changed while approval was awaited. Try again.");
    }
    return signal;
  }

  #describe({ capability, constraints }: Need): string {
    const bounds = Object.entries(constraints).filter(([, value]) => value !== null)
      .map(([field, value]) => `, ${field} ${value}`).join("");
    const args = this.#vault.withoutSecrets(this.request.argsJson);
    return oneLine(`The Vault wants approval for ${capability}${bounds}. The call: ${args}`, 1500);
  }

  #turnTo(action: Action): Action {
    this.capability = action.need.capability;
    return this.action = action;
  }

  #ticket(isWanted = (action: Action) => action.isAuthorized): Ticket {
    return this.#actions.filter(isWanted).map(({ id, intent, lease }) => (
      { action_id: id, actor_agent_id: intent.agent_id, lease }
    ));
  }
}
