/** What the observations of `diagnose` mean, and what to do about it. */
import type { Standing } from "./grant.ts";

export const EXIT_CODES = {
  "ok": 0,
  "needs-grant": 2,
  "not-a-member": 2,
  "unauthorized": 2,
  "unreachable": 3,
  "error": 3,
};

export interface Judgement {
  verdict: keyof typeof EXIT_CODES;
  advice: string;
}

export interface Probe {
  ok: boolean;
  check?: "readyz" | "nip11";
  status?: number;
  class?: "transport" | "authorization" | "rate-limited" | "protocol";
  error?: string;
}

/** How far a proof's time may be from the relay's. */
const PROOF_WINDOW_SECONDS = 60;

const ASK_TO_JOIN =
  "ask the relay's owner to add this key as a member, or to grant it agent access";

/** `skew` is how many seconds this machine's clock is ahead of the relay's. */
export function judgeRefusal(probe: Probe, skew: number): Judgement {
  const { error = "" } = probe;
  if (probe.class === "rate-limited") {
    return { verdict: "unreachable", advice: "the relay is limiting requests; try again shortly" };
  }
  if (probe.class === "transport") {
    return { verdict: "unreachable", advice: `check the relay URL and the network (${error})` };
  }
  if (probe.class === "protocol") {
    return { verdict: "error", advice: `check that the URL is a Tinyrelay; it answered ${error}` };
  }
  // A members-only relay turns a stranger away with 401, although the signature was good.
  if (error.includes("members-only")) return { verdict: "not-a-member", advice: ASK_TO_JOIN };
  return { verdict: "unauthorized", advice: explainProof(error, skew) };
}

function explainProof(error: string, skew: number): string {
  if (Math.abs(skew) > PROOF_WINDOW_SECONDS && error.startsWith("auth-required:")) {
    const gap = `${Math.abs(skew)} s ${skew > 0 ? "ahead of" : "behind"}`;
    return `clock skew: this machine is ${gap} the relay; set both clocks right`;
  }
  if (error.includes("token expired")) {
    return `clock skew: this machine and the relay differ by over ${PROOF_WINDOW_SECONDS} s; set both clocks right`;
  }
  return `the relay refused the signature (${error}); check the key, and use the relay's public URL`;
}

export function judgeStanding({ member, enforced, state, missing }: Standing): Judgement {
  // Revoking a grant also ends the membership that it gave.
  if (!member && state === "none") return { verdict: "not-a-member", advice: ASK_TO_JOIN };
  if (member && !enforced) {
    return { verdict: "ok", advice: "this key is a member, bound by no grant" };
  }
  if (state !== "active" || !member) {
    const fault = state === "none" ? "this key has no grant" : `this key's grant is ${state}`;
    const action = state === "paused" ? "resume it" : "issue a new one";
    return { verdict: "needs-grant", advice: `${fault}; ask the relay's owner to ${action}` };
  }
  const lacks = Object.entries(missing ?? {}).filter(([, items]) => items.length > 0)
    .map(([name, items]) => `${name} ${items.join(", ")}`);
  if (lacks.length === 0) return { verdict: "ok", advice: "the grant is active and lacks nothing" };
  return { verdict: "needs-grant", advice: `call request_grant with ${lacks.join(" and ")}` };
}
