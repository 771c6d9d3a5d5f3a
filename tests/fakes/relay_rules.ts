/** Who may do what on the fake relay: proofs, grants and their rate, rooms and tasks. */
import { sha256 } from "../../src/core/digest.ts";
import { eventSchema, nowSeconds, tagValue, tagValues } from "../../src/tiny/event.ts";
import { isAuthentic } from "../../src/tiny/signatures.ts";

export const AGENT_KINDS = [9, 11, 12, 20002, 40003, 43002, 43003, 43004, 43006];

export const isSigned = (event) => eventSchema.safeParse(event).success && isAuthentic(event);

export class Rules {
  /** `open`, `auth` or `members`. */
  read = "auth";
  /** How far the relay's clock is ahead, in seconds. */
  clockOffset = 0;
  /** Rooms whose subscriptions are refused. */
  closedRooms = new Set<string>();
  members = new Set<string>();
  #grants = new Map();
  #proofs = new Set<string>();

  constructor(readonly rooms: string[]) {}

  now = () => nowSeconds() + this.clockOffset;

  /** `state` may be `paused`, `revoked` or `expired`. */
  grant(pubkey: string, scope = {}) {
    const defaults = { rooms: this.rooms, kinds: AGENT_KINDS, rate: 600, state: "active" };
    this.#grants.set(pubkey, { ...defaults, ...scope, used: [] });
  }

  role(pubkey: string) {
    if (this.members.has(pubkey)) return "member";
    return (this.#grants.get(pubkey)?.state ?? "revoked") === "revoked" ? "" : "agent";
  }

  readRefusal(pubkey?: string) {
    if (this.read !== "open" && !pubkey) return "auth-required: authenticate to read";
    if (this.read === "members" && !this.role(pubkey)) {
      return "auth-required: this relay is members-only";
    }
  }

  /** NIP-98. Returns `{pubkey}` or `{refusal}`. */
  checkProof(request: Request, body: Uint8Array) {
    const [scheme, token] = request.headers.get("Authorization")?.split(" ") ?? [];
    if (scheme !== "Nostr") return { refusal: "auth-required: missing Nostr Authorization header" };
    const proof = JSON.parse(Buffer.from(token, "base64").toString());
    const faults = {
      "invalid token": !isSigned(proof) || proof.kind !== 27235,
      "token expired": Math.abs(proof.created_at - this.now()) > 60,
      "token replay detected": this.#proofs.has(proof.id),
      "token was signed for another URL": tagValue(proof, "u") !== request.url,
      "token was signed for another method": tagValue(proof, "method") !== request.method,
      "token payload hash does not match the body": body.length > 0 &&
        tagValue(proof, "payload") !== sha256(body),
    };
    this.#proofs.add(proof.id);
    const fault = Object.keys(faults).find((fault) => faults[fault]);
    return fault ? { refusal: `auth-required: ${fault}` } : { pubkey: proof.pubkey };
  }

  writeRefusal(event, find) {
    const room = tagValue(event, "h");
    const refusal = !this.members.has(event.pubkey) && this.#grantRefusal(event, room);
    if (refusal) return refusal;
    if (room && !this.rooms.includes(room)) return `invalid: unknown room ${room}`;
    if (event.kind < 43002 || event.kind > 43006) return;

    const request = find(tagValue(event, "e"));
    if (request?.kind !== 43001) return "restricted: unknown request";
    if (tagValue(request, "h") !== room) return "invalid: wrong room";
    if (event.kind === 43005) return event.pubkey !== request.pubkey && "restricted: not yours";
    if (tagValue(event, "p") !== request.pubkey) return "invalid: wrong requester";
    return !tagValues(request, "p").includes(event.pubkey) && "restricted: not asked";
  }

  #grantRefusal({ pubkey, kind }, room) {
    const grant = this.#grants.get(pubkey);
    const lead = "restricted: agent grant";
    if (!grant) return "restricted: not a member";
    if (grant.state === "expired") return `${lead} has expired`;
    if (grant.state !== "active") return `${lead} is ${grant.state}`;
    if (!grant.kinds.includes(kind)) return `${lead} does not allow kind ${kind}`;
    if (room && !grant.rooms.includes(room)) return `${lead} does not allow room ${room}`;
    grant.used = grant.used.filter((time) => time > this.now() - 60);
    if (grant.used.length >= grant.rate) {
      return `${lead} does not allow more than ${grant.rate} events per minute`;
    }
    grant.used.push(this.now());
  }

  browseGrant(pubkey: string, asked) {
    const grant = this.#grants.get(pubkey);
    const role = this.role(pubkey);
    const enforced = role !== "member";
    const lacking = (name) =>
      enforced ? (asked[name] ?? []).filter((item) => !grant?.[name].includes(item)) : [];
    const { rooms, kinds, rate, state = "none" } = grant ?? {};
    return {
      member: role !== "",
      role,
      enforced,
      state,
      grant: grant ? { pubkey, scope: { rooms, kinds, rate } } : null,
      ...grant && { allows: { rooms, kinds }, rate, expires: this.now() + 3600 },
      ...(asked.rooms || asked.kinds) &&
        { missing: { rooms: lacking("rooms"), kinds: lacking("kinds") } },
    };
  }
}
