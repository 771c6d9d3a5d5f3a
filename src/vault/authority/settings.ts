import * as z from "zod";
import { UserError } from "../../core/errors.ts";
import type { Settings } from "../../core/settings.ts";
import { parseJson } from "../../core/validate.ts";
import { variable, vaultSettings } from "../settings.ts";

export const MODE_VARIABLE = "PERSEUS_VAULT_AUTHORITY_MODE";
export const OVERRIDES_VARIABLE = "PERSEUS_VAULT_AUTHORITY_TOOL_CAPABILITIES_JSON";
export const APPROVER_VARIABLE = "PERSEUS_VAULT_APPROVER_PRINCIPAL";
const SCOPE_VARIABLE = "PERSEUS_VAULT_AUTHORITY_SCOPE";
const REFERENCE_VARIABLE = "PERSEUS_VAULT_AUTHORITY_EXTERNAL_REF";

export const AUTHORITY_VARIABLES: string[] = [
  MODE_VARIABLE,
  OVERRIDES_VARIABLE,
  APPROVER_VARIABLE,
  SCOPE_VARIABLE,
  REFERENCE_VARIABLE,
];

export const MODES = ["off", "shadow", "enforce"] as const;

/** A mistyped mode is `invalid`, and blocks: it may have been meant as `enforce`. */
export type Mode = typeof MODES[number] | "invalid";

export interface AuthoritySettings {
  mode: Mode;
  agentId: string;
  workspace: string;
  scope?: string;
  externalRef?: string;
  approver?: string;
}

export function authorityMode(settings: Settings): Mode {
  const given = variable(settings, MODE_VARIABLE)?.toLowerCase() ?? "off";
  return MODES.find((mode) => mode === given) ?? "invalid";
}

/** The capability that the operator gave each tool. An empty one exempts the tool. */
export function capabilityOverrides(settings: Settings): Map<string, string> {
  const given = parseJson(variable(settings, OVERRIDES_VARIABLE) ?? "{}");
  const overrides = z.record(z.string(), z.string().trim().nullable()).safeParse(given).data;
  if (overrides) return new Map(Object.entries(overrides).map(([tool, to]) => [tool, to ?? ""]));
  throw new UserError(`${OVERRIDES_VARIABLE} must be JSON such as {"my_tool": "deployment"}.`);
}

export function authoritySettings(settings: Settings): AuthoritySettings {
  const mode = authorityMode(settings);
  if (mode === "invalid") {
    throw new UserError(`${MODE_VARIABLE} must be off, shadow or enforce. Correct it.`);
  }
  capabilityOverrides(settings);
  const { agentId, workspace } = vaultSettings(settings);
  if (!agentId) throw new UserError("Set PERSEUS_VAULT_AGENT_ID to the agent of the manifest.");
  if (!workspace) throw new UserError("Set PERSEUS_VAULT_WORKSPACE to that of the manifest.");
  return {
    mode,
    agentId,
    workspace,
    scope: variable(settings, SCOPE_VARIABLE),
    externalRef: variable(settings, REFERENCE_VARIABLE),
    approver: variable(settings, APPROVER_VARIABLE),
  };
}
