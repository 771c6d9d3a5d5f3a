/** One request to AgentLair, and what its failure means. */
import type * as z from "zod";
import { messageOf, UserError } from "../core/errors.ts";
import { valueAt } from "../core/settings.ts";
import { readAtMost } from "../core/streams.ts";
import { parseJson } from "../core/validate.ts";
import type { Account } from "./account.ts";
import { cleanLine } from "./text.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS, nextMidnight } from "./time.ts";

const MAX_REPLY_MIB = 32;
/** Deno tells only in words that a request never left. */
const NOT_CONNECTED = /client error \(Connect\)|port \d+ are blocked/;

/**
 * - `unreachable`: no connection was made.
 * - `quota`: a limit is spent until `retryAt`.
 * - `refused`: the server said no, and would again.
 * - `unavailable`: the server said that it could not do it now.
 * - `unknown`: there was no proper answer, so the request may have taken effect.
 */
export type FailureKind = "unreachable" | "quota" | "refused" | "unavailable" | "unknown";

export interface Failure {
  kind: FailureKind;
  /** The HTTP status, if there was one. */
  status?: number;
  /** The server's own word for the fault, such as `not_found` or `burst_limit`. */
  code?: string;
  /** When a spent quota returns, in milliseconds since 1970. */
  retryAt?: number;
}

/** A request that failed. The message never holds the key. */
export class AgentLairError extends UserError {
  override name = "AgentLairError";

  constructor(message: string, readonly failure: Failure) {
    super(message);
  }
}

const CHECK_ADDRESS = "Check that AGENTLAIR_ADDRESS is an address that this key has claimed.";
const FIXES = new Map([
  ["unauthorized", "Check AGENTLAIR_API_KEY."],
  ["address_not_claimed", CHECK_ADDRESS],
  ["address_unavailable", CHECK_ADDRESS],
  ["address_not_yours", CHECK_ADDRESS],
  ["not_your_address", CHECK_ADDRESS],
  ["restricted_mode", "Verify the account's recovery address with AgentLair."],
]);

export interface Call<Reply> {
  method: "GET" | "POST" | "PATCH" | "DELETE";
  path: string;
  body?: object;
  reply: z.ZodType<Reply>;
  signal: AbortSignal;
}

export async function request<Reply>(account: Account, call: Call<Reply>): Promise<Reply> {
  let response: Response, data: unknown;
  try {
    response = await fetch(account.baseUrl + call.path, {
      method: call.method,
      headers: { authorization: `Bearer ${account.apiKey}`, "content-type": "application/json" },
      body: call.body && JSON.stringify(call.body),
      // The key goes to the configured server and to no other.
      redirect: "manual",
      signal: call.signal,
    });
    data = parseJson(await readBounded(response));
  } catch (error) {
    throw transportError(account, error);
  }
  if (!response.ok) throw refusal(account, response, data);

  // An unknown route answers 200 too.
  const parsed = call.reply.safeParse(data);
  if (parsed.success) return parsed.data;
  throw new AgentLairError(
    `${account.baseUrl} did not answer as AgentLair does. Check AGENTLAIR_BASE_URL.`,
    { kind: "unknown", status: response.status },
  );
}

async function readBounded(response: Response): Promise<string> {
  const body = await readAtMost(response.body, MAX_REPLY_MIB);
  if (!body) throw new Error(`over ${MAX_REPLY_MIB} MiB came back`);
  return new TextDecoder().decode(body);
}

function transportError({ baseUrl, apiKey }: Account, error: unknown): AgentLairError {
  const whole = messageOf(error instanceof Error && error.cause || error);
  const reason = cleanLine(whole.split(": ").at(-1)!, apiKey).replace(/\.$/, "");
  return NOT_CONNECTED.test(whole)
    ? new AgentLairError(
      `Cannot reach ${baseUrl}: ${reason}. Check the network and AGENTLAIR_BASE_URL.`,
      { kind: "unreachable" },
    )
    : new AgentLairError(`No answer from ${baseUrl}: ${reason}.`, { kind: "unknown" });
}

function refusal({ apiKey }: Account, response: Response, data: unknown): AgentLairError {
  const { status } = response;
  const field = (...keys: string[]) => {
    const value = valueAt(data, ...keys);
    return typeof value === "string" ? cleanLine(value, apiKey) : undefined;
  };
  if (status === 402 || status === 429) {
    const code = field("rate_limit", "reason") ?? "rate_limited";
    const retryAt = retryTime(response.headers.get("retry-after") ?? "", code);
    const message = `AgentLair's quota is spent (${code}).`;
    return new AgentLairError(message, { kind: "quota", status, code, retryAt });
  }

  const code = field("error");
  const said = [code, field("message")?.replace(/\.$/, "")].filter(Boolean).join(": ");
  const fix = FIXES.get(code ?? "") ?? (code || status >= 500 ? "" : "Check AGENTLAIR_BASE_URL.");
  // Any other 5xx may be a proxy's, or may have come after the work was done.
  const declined = code === "send_failed" || code === "email_unavailable";
  return new AgentLairError(
    `AgentLair answered ${status}${said && ` (${said})`}. ${fix}`.trim(),
    { kind: status < 500 ? "refused" : declined ? "unavailable" : "unknown", status, code },
  );
}

/** `Retry-After` holds seconds or a date, or is missing. */
function retryTime(header: string, code: string): number {
  const now = Date.now();
  const asked = /^\d+$/.test(header) ? now + Number(header) * 1000 : Date.parse(header);
  if (asked >= now) return Math.min(Math.max(asked, now + 1000), now + DAY_MS);
  if (/daily|global/.test(code)) return nextMidnight();
  return now + (code === "burst_limit" ? MINUTE_MS : HOUR_MS);
}
