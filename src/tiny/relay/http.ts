/** HTTP to a relay, with a NIP-98 proof on every attempt. */
import { randomBytes } from "node:crypto";
import { sha256 } from "../../core/digest.ts";
import { messageOf } from "../../core/errors.ts";
import { valueAt } from "../../core/settings.ts";
import { readAtMost } from "../../core/streams.ts";
import { parseJson } from "../../core/validate.ts";
import { KIND } from "../event.ts";
import type { Identity } from "../identity.ts";
import { clip } from "../text.ts";
import { RefusalError, TransportError } from "./errors.ts";

export const MAX_BODY_MIB = 32;
export const TIMEOUT_MS = 120_000;
const MAX_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];

export interface HttpRequest {
  method?: string;
  headers?: Record<string, string>;
  body?: Uint8Array<ArrayBuffer>;
  /** Without one, the request is unsigned. */
  identity?: Identity;
  maxMib?: number;
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface HttpAnswer {
  ok: boolean;
  status: number;
  statusText: string;
  headers: Headers;
  body: Buffer;
}

/** Resolves whatever the status. Redirects are followed only within the origin. */
export async function exchange(url: string, request: HttpRequest): Promise<HttpAnswer> {
  const { timeoutMs = TIMEOUT_MS, maxMib = MAX_BODY_MIB } = request;
  const timeout = AbortSignal.timeout(timeoutMs);
  const signal = AbortSignal.any([timeout, ...request.signal ? [request.signal] : []]);
  try {
    const response = await follow(url, { ...request, signal }, MAX_REDIRECTS);
    const { ok, status, statusText, headers } = response;
    return { ok, status, statusText, headers, body: await readBody(response, maxMib) };
  } catch (cause) {
    if (cause instanceof RefusalError || request.signal?.aborted) throw cause;
    const reason = timeout.aborted
      ? `no answer within ${timeoutMs / 1000} s`
      : messageOf((cause as Error).cause ?? cause);
    throw new TransportError(`cannot reach the relay: ${reason}`, { cause });
  }
}

export function jsonOf(answer: HttpAnswer): unknown {
  return parseJson(answer.body.toString());
}

/** The relay's own words in an answer, wherever that route puts them. */
export function reasonOf(answer: HttpAnswer): string {
  const json = jsonOf(answer);
  const places = [
    valueAt(json, "error"),
    valueAt(json, "error", "message"),
    valueAt(json, "message"),
  ];
  return clip(places.find((value) => typeof value === "string") ?? answer.body.toString(), 500);
}

export function refusalOf(answer: HttpAnswer): RefusalError {
  const { status, statusText, body } = answer;
  const message = `relay HTTP ${status} ${statusText}: ${clip(body.toString(), 2000)}`;
  return new RefusalError(message, reasonOf(answer), status);
}

async function follow(url: string, request: HttpRequest, redirects: number): Promise<Response> {
  const { method = "GET", body, identity, signal } = request;
  const headers = new Headers(request.headers);
  if (identity) headers.set("Authorization", proof(identity, url, method, body));
  const response = await fetch(url, { method, headers, body, signal, redirect: "manual" });
  const location = response.headers.get("Location");
  if (location === null || !REDIRECTS.includes(response.status)) return response;

  await response.body?.cancel();
  const next = URL.parse(location, url);
  if (next?.origin !== new URL(url).origin) throw unusable("refused a redirect to another origin");
  if (redirects === 0) throw unusable("too many redirects");
  const changes = response.status === 303 ? { method: "GET", body: undefined } : {};
  return await follow(next.href, { ...request, ...changes }, redirects - 1);
}

function proof(identity: Identity, url: string, method: string, body?: Uint8Array): string {
  // A relay takes each proof once, and two equal requests in one second would share an id.
  const tags = [["u", url], ["method", method], ["nonce", randomBytes(12).toString("hex")]];
  if (body?.length) tags.push(["payload", sha256(body)]);
  const event = identity.sign({ kind: KIND.httpAuth, tags, content: "" });
  return `Nostr ${Buffer.from(JSON.stringify(event)).toString("base64")}`;
}

async function readBody(response: Response, maxMib: number): Promise<Buffer> {
  const body = await readAtMost(response.body, maxMib);
  if (!body) throw unusable(`response exceeds ${maxMib} MiB`);
  return body;
}

/** An answer that asking again would not improve. */
function unusable(reason: string): RefusalError {
  return new RefusalError(reason, reason);
}
