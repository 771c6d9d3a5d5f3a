import { UserError } from "../core/errors.ts";
import { type Settings, valueAt } from "../core/settings.ts";

export const PROVIDER_NAME = "perseus-vault";
export const TOKEN_VARIABLE = "PERSEUS_VAULT_MCP_TOKEN";
const DEFAULT_URL = "https://vault.perseus.observer/message";

const OWN = ["memory", PROVIDER_NAME];
const MCP_URL = ["mcp_servers", PROVIDER_NAME, "url"];

export const CONFIG_PATHS: string[][] = [OWN, MCP_URL];

export const MEMORY_VARIABLES: string[] = [
  TOKEN_VARIABLE,
  "PERSEUS_VAULT_URL",
  "PERSEUS_VAULT_WORKSPACE",
  "PERSEUS_VAULT_AGENT_ID",
  "PERSEUS_VAULT_ADMISSION_SOURCE_HMAC_KEY",
  "LEDGER_PROVENANCE_URL",
  "LEDGER_API_KEY",
];

export interface VaultSettings {
  hermesHome: string;
  token: string;
  url: string;
  /** The setting that named the URL, or "the default". */
  urlSource: string;
  /** The empty string is the global scope. */
  workspace: string;
  agentId?: string;
  /** The name that the Vault knows this client by. */
  clientName: string;
  admissionKey?: string;
  ledger?: { url: string; key: string };
}

interface Found {
  value: string;
  source: string;
}

export function variable({ env }: Settings, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}

export function hasToken(settings: Settings): boolean {
  return findToken(settings) !== undefined;
}

export function vaultSettings(settings: Settings): VaultSettings {
  const token = findToken(settings);
  if (!token) {
    throw new UserError(
      `${PROVIDER_NAME} not connected: it has no token. Set ${TOKEN_VARIABLE} in the Hermes ` +
        "home's .env, or run `hermes memory setup`.",
    );
  }
  if (!/^[\x20-\x7e]+$/.test(expanded(token))) {
    throw new UserError(`${token.source} holds a character that no token has. Paste it again.`);
  }
  const url = find(settings, "PERSEUS_VAULT_URL", [...OWN, "url"], MCP_URL) ??
    { value: DEFAULT_URL, source: "the default" };
  const workspace = find(settings, "PERSEUS_VAULT_WORKSPACE", [...OWN, "workspace_hash"]);
  const agentId = variable(settings, "PERSEUS_VAULT_AGENT_ID");
  const ledgerUrl = variable(settings, "LEDGER_PROVENANCE_URL");
  const ledgerKey = variable(settings, "LEDGER_API_KEY");
  return {
    hermesHome: settings.hermesHome,
    token: token.value,
    url: httpUrl(url),
    urlSource: url.source,
    workspace: workspace ? expanded(workspace) : "",
    agentId,
    clientName: agentId?.replace(/[^\w.:-]/g, "").slice(0, 128) || "satchel",
    admissionKey: variable(settings, "PERSEUS_VAULT_ADMISSION_SOURCE_HMAC_KEY"),
    ledger: ledgerUrl && ledgerKey ? { url: ledgerUrl, key: ledgerKey } : undefined,
  };
}

/** The URL as it may be shown and stored: a query can hold a credential. */
export function addressOf(url: string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname;
}

function findToken(settings: Settings): Found | undefined {
  return find(settings, TOKEN_VARIABLE, [...OWN, "token"]);
}

/** The first source that is not blank: the variable, then each place in config.yaml. */
function find(settings: Settings, name: string, ...paths: string[][]): Found | undefined {
  const value = variable(settings, name);
  if (value) return { value, source: name };
  for (const path of paths) {
    const source = `${path.join(".")} in config.yaml`;
    const given = valueAt(settings.config, ...path) ?? "";
    // YAML reads some hashes as numbers, and loses digits in doing so.
    if (typeof given !== "string" && !Number.isSafeInteger(given)) {
      throw new UserError(`${source} must be text. Put it in quotes.`);
    }
    if (String(given).trim()) return { value: String(given).trim(), source };
  }
  return undefined;
}

function expanded({ value, source }: Found): string {
  if (!value.includes("${")) return value;
  throw new UserError(`${source} names a variable that is not set. Set it, or write the value.`);
}

function httpUrl(found: Found): string {
  const url = URL.parse(expanded(found));
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url.href;
  throw new UserError(
    `${found.source} must be an http or https URL with no password in it, ` +
      "such as https://vault.example.com/message.",
  );
}
