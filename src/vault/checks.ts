import { deadline } from "../core/deadline.ts";
import { type Check, failedCheck } from "../core/feature.ts";
import type { Settings } from "../core/settings.ts";
import { authorityMode, authoritySettings } from "./authority/settings.ts";
import { hasToken } from "./settings.ts";
import { type Status, statusOf } from "./status.ts";
import { openVault } from "./vault.ts";

const TIMEOUT_MS = 10_000;

export async function checkVault(settings: Settings): Promise<Check[]> {
  const checks = await Promise.all([
    checkMemory(settings).catch((error) => [failedCheck("memory", error)]),
    checkAuthority(settings).catch((error) => [failedCheck("authority", error)]),
  ]);
  return checks.flat();
}

async function checkMemory(settings: Settings): Promise<Check[]> {
  if (!hasToken(settings)) return [];
  const status = await statusOf(settings, Deno.cwd());
  const name = "memory";
  const vault = `the Vault at ${status.url} (from ${status.url_source})`;
  return [
    status.fault === null
      ? { name, status: "ok", detail: `${vault} answers` }
      : { name, status: "fail", detail: `${vault} cannot be used`, fix: status.fault },
    ...checkOutbox(status),
  ];
}

function checkOutbox({ waiting, waiting_for_another_url, refused }: Status): Check[] {
  const counts: [number, string, string][] = [
    [waiting, "wait for the Vault", "They are sent when it answers."],
    [waiting_for_another_url, "wait for a Vault at another URL", "Set that URL to send them."],
    [refused.length, "were refused", "`satchel memory status` shows them."],
  ];
  return counts.filter(([count]) => count > 0).map(([count, what, fix]) => (
    { name: "memory outbox", status: "warn", detail: `writes that ${what}: ${count}`, fix }
  ));
}

async function checkAuthority(settings: Settings): Promise<Check[]> {
  if (authorityMode(settings) === "off") return [];
  const { mode, agentId, workspace } = authoritySettings(settings);
  const args = { agent_id: agentId, workspace_hash: workspace };
  const { client } = openVault(settings);
  const { authority } = await client.call("authority_get", args, deadline(TIMEOUT_MS));
  const name = "authority";
  if (authority) return [{ name, status: "ok", detail: `${mode}, under ${agentId}'s manifest` }];
  return [{
    name,
    status: mode === "enforce" ? "fail" : "warn",
    detail: `${agentId} has no active manifest in the workspace ${workspace}`,
    fix: "Have the Vault's operator make one with authority_set.",
  }];
}
