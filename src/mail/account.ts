import { UserError } from "../core/errors.ts";
import { addressOf } from "./addresses.ts";

const DEFAULT_BASE_URL = "https://agentlair.dev";

export interface Account {
  /** `al_live_…` or `al_pod_…`. Default: `AGENTLAIR_API_KEY`. */
  apiKey: string;
  /** The mailbox to read and to send from. Default: `AGENTLAIR_ADDRESS`. */
  address: string;
  /** Default: `AGENTLAIR_BASE_URL`, else https://agentlair.dev. */
  baseUrl: string;
}

/** Checks and tidies an account. No error quotes a value, since any of them may be the key. */
export function resolveAccount(
  variable: (name: string) => string | undefined,
  given: Partial<Account> = {},
): Account {
  const value = (name: string, chosen?: string, fallback?: string) => {
    const text = (chosen ?? variable(name))?.trim() || fallback;
    // An MCP host leaves the placeholder of an unset variable in place.
    if (text && !/^\$\{.*\}$/.test(text)) return text;
    throw new UserError(`${name} is not set. Set it in the environment or the Hermes home's .env.`);
  };

  const apiKey = value("AGENTLAIR_API_KEY", given.apiKey);
  if (!/^[!-~]+$/.test(apiKey)) {
    throw new UserError("AGENTLAIR_API_KEY holds a space or a stray character. Copy it again.");
  }
  const address = addressOf(value("AGENTLAIR_ADDRESS", given.address));
  if (!address) {
    throw new UserError("AGENTLAIR_ADDRESS is not an address. Write it like me@agentlair.dev.");
  }
  const url = URL.parse(value("AGENTLAIR_BASE_URL", given.baseUrl, DEFAULT_BASE_URL));
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== url.origin + url.pathname) {
    throw new UserError(
      `AGENTLAIR_BASE_URL must look like ${DEFAULT_BASE_URL}, with no password or query.`,
    );
  }
  return { apiKey, address, baseUrl: url.href.replace(/\/+$/, "") };
}
