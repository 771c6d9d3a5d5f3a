/** Finds out whether the relay answers, accepts the key, and grants what is needed. */
import { messageOf } from "../core/errors.ts";
import { browseGrant, type Needs, NO_STANDING, type Standing } from "./grant.ts";
import { type HttpAnswer, reasonOf } from "./relay/http.ts";
import type { Relay } from "./relay/relay.ts";
import { clip } from "./text.ts";
import { type Judgement, judgeRefusal, judgeStanding, type Probe } from "./verdict.ts";

const LIMITS = { timeoutMs: 10_000, maxMib: 1 };

export interface Diagnosis extends Standing, Judgement {
  relay: string;
  pubkey: string;
  transport: Probe;
  authentication: Probe;
  needs?: Required<Needs>;
}

interface Finding {
  authentication: Probe;
  standing?: Standing;
  judgement: Judgement;
}

/** A bad verdict is a result: this does not throw. */
export async function diagnose(
  relay: Relay,
  needs: Needs,
  signal?: AbortSignal,
): Promise<Diagnosis> {
  const { rooms = [], kinds = [] } = needs;
  const hasNeeds = rooms.length + kinds.length > 0;
  const transport = await probeTransport(relay, signal);
  const { authentication, standing, judgement }: Finding = transport.ok
    ? await probeKey(relay, needs, signal)
    : { authentication: { ok: false }, judgement: judgeRefusal(transport, 0) };
  const { allows, rate, expires, missing, ...always } = standing ?? NO_STANDING;
  return {
    relay: relay.base,
    pubkey: relay.identity.pubkey,
    transport,
    authentication,
    ...always,
    ...allows ? { allows } : {},
    ...rate ? { rate } : {},
    ...expires ? { expires } : {},
    ...hasNeeds && { needs: { rooms, kinds } },
    ...standing && (missing || hasNeeds) ? { missing: missing ?? { rooms: [], kinds: [] } } : {},
    verdict: judgement.verdict,
    advice: clip(judgement.advice, 20_000),
  };
}

async function probeTransport(relay: Relay, signal?: AbortSignal): Promise<Probe> {
  const checks = [
    { check: "readyz", path: "/readyz", accept: "application/json", below: 300 },
    { check: "nip11", path: "/", accept: "application/nostr+json", below: 500 },
  ] as const;
  const faults: string[] = [];
  for (const { check, path, accept, below } of checks) {
    try {
      const unsigned = { ...LIMITS, signal, identity: undefined, headers: { Accept: accept } };
      const { status } = await relay.send(path, unsigned);
      if (status < below) return { ok: true, check, status };
      faults.push(`${check}: HTTP ${status}`);
    } catch (error) {
      faults.push(`${check}: ${messageOf(error)}`);
    }
  }
  return { ok: false, check: "nip11", class: "transport", error: faults.join("; ") };
}

async function probeKey(relay: Relay, needs: Needs, signal?: AbortSignal): Promise<Finding> {
  try {
    const { answer, standing } = await browseGrant(relay, needs, { ...LIMITS, signal });
    const { status } = answer;
    const passed = { ok: true, status };
    if (standing) return { authentication: passed, standing, judgement: judgeStanding(standing) };

    const error = answer.ok ? "the answer holds no result" : reasonOf(answer) || `HTTP ${status}`;
    if (status === 400 && error.startsWith("unsupported:")) {
      const advice = "the relay accepts this key, but is too old to describe its grant";
      return { authentication: passed, judgement: { verdict: "ok", advice } };
    }
    return refused({ ok: false, status, class: classOf(status), error }, skewOf(answer));
  } catch (error) {
    return refused({ ok: false, class: "transport", error: messageOf(error) }, 0);
  }
}

function refused(authentication: Probe, skew: number): Finding {
  return { authentication, judgement: judgeRefusal(authentication, skew) };
}

function classOf(status: number): Probe["class"] {
  if (status === 401 || status === 403) return "authorization";
  if (status === 429) return "rate-limited";
  return status < 300 || status >= 500 ? "transport" : "protocol";
}

function skewOf({ headers }: HttpAnswer): number {
  return Math.round((Date.now() - Date.parse(headers.get("Date") ?? "")) / 1000) || 0;
}
