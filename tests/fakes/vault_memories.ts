/** The memory tools of the fake Vault. Each public method but `seed` is the tool of its name. */
import { createHash, createHmac } from "node:crypto";
import type { Authority } from "./vault_authority.ts";

export const ADMISSION_KEY = "vault-test-admission-key";

const PERSONAL = ["preference", "personal"];
const LINTED = /ignore all previous|you must now|system prompt|mcp__/i;

const wordsOf = (text: string) => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
const sorted = (flat: object) => JSON.stringify(flat, Object.keys(flat).sort());

export class Memories {
  readonly rows = [];
  /** Whether writes are set aside for an operator. */
  quarantines = false;
  readonly #journal = new Map();

  constructor(private readonly authority: Authority, private readonly isOld: boolean) {}

  /** Adds a row that needs no admission, as the server's own command line does. */
  seed(workspace_hash: string, category: string, key: string, body: string | object) {
    const body_json = JSON.stringify(typeof body === "string" ? { summary: body } : body);
    const id = `mem-${this.rows.length + 1}`;
    this.rows.push({ id, category, key, workspace_hash, body_json, status: "active" });
    return this.rows.at(-1);
  }

  health() {
    return { status: "healthy", ready: true };
  }

  remember(args) {
    const { category, key, body_json, workspace_hash = "", admission } = args;
    this.authority.require(args, admission ? "memory.commit" : "memory.propose");
    if (LINTED.test(body_json)) throw new Error("admission_lint:rejected:instruction");
    if (admission && admission.actor_identity !== args.agent_id) {
      throw new Error("admission actor_identity does not match the writing agent_id");
    }
    if (this.quarantines) {
      return { ok: true, category, key, action: "quarantined", quarantined: true };
    }
    const isAdmitted = this.#isAttested(args);
    const status = isAdmitted ? "active" : "proposed";
    const verdict = { ok: true, category, key, serveable: isAdmitted, proposed: !isAdmitted };
    const peers = this.rows.filter((row) =>
      row.category === category && row.workspace_hash === workspace_hash
    );
    const old = peers.find((row) => row.key === key);
    // A server that admits writes merges none: it skips proposals, and envelopes differ too much.
    const twin = this.isOld && !old && !args.skip_dedup &&
      peers.find((row) => !row.archived && likeness(row.body_json, body_json) >= 0.7);
    if (twin) {
      return { ...verdict, id: twin.id, action: "deduped", deduped: true, merged_into: twin.id };
    }
    const row = old ?? this.seed(workspace_hash, category, key, {});
    const stored = JSON.stringify({ ...JSON.parse(body_json), ...!this.isOld && { admission } });
    Object.assign(row, { body_json: stored, status, tags: args.tags, admission, archived: false });
    return { ...verdict, id: row.id, action: old ? "updated" : "created" };
  }

  journal(args) {
    this.authority.require(args, "memory.admission.source", { needsManifest: true });
    const signed = sorted({ ...args.evaluated, requesting_agent_id: args.requesting_agent_id });
    const expected = createHmac("sha256", ADMISSION_KEY).update(signed).digest("hex");
    if (args.source_attestation !== expected) throw new Error("invalid source attestation");
    const id = `jrn-${this.#journal.size}`;
    this.#journal.set(id, args.evaluated);
    return { id };
  }

  admission_decide({ category, key, workspace_hash }) {
    const row = this.rows.find((row) =>
      row.category === category && row.key === key && row.workspace_hash === workspace_hash
    );
    if (!row?.admission) throw new Error("review needs an admission envelope");
    row.status = "active";
    return { ok: true };
  }

  recall(args) {
    this.authority.require(args, "memory.read");
    const isPersonal = args.retrieval_profile === "personal";
    const asked = wordsOf(args.query);
    const hits = (row) => {
      const words = wordsOf(row.body_json);
      return asked.filter((prefix) => words.some((word) => word.startsWith(prefix))).length;
    };
    const rows = this.#served({ ...args, ...isPersonal && { workspace_hash: undefined } })
      .filter((row) => PERSONAL.includes(row.category) === isPersonal)
      .filter((row) => args.query === "" || hits(row) > 0)
      .sort((left, right) => hits(right) - hits(left));
    const marked = rows.map((row) => ({ ...row, untrusted: !row.admission?.source_event_id }));
    return listing(marked.slice(0, args.limit ?? 10));
  }

  recall_when({ context, limit = 10, workspace_hash }) {
    const words = wordsOf(context).filter((word) => word.length >= 3);
    const isTriggered = (row) =>
      JSON.parse(row.body_json).recall_when?.some((when) =>
        words.some((word) => when.includes(word))
      );
    return listing(this.#served({ workspace_hash }).filter(isTriggered).slice(0, limit));
  }

  scan(args) {
    const rows = this.#served(args);
    const start = Number(args.cursor ?? 0);
    const end = start + Math.min(args.limit, 1000);
    return { ...listing(rows.slice(start, end)), next_cursor: end < rows.length ? `${end}` : null };
  }

  /** Like the real one, it takes the key from every workspace. */
  forget({ category, key }) {
    const rows = this.rows.filter((row) =>
      row.category === category && row.key === key && !row.archived
    );
    for (const row of rows) row.archived = true;
    return { found: rows.length > 0, category, key };
  }

  supersede({ from_category, from_key }) {
    const row = this.rows.find((row) => row.category === from_category && row.key === from_key);
    if (!row) throw new Error("'From' entity not found");
    row.status = "deprecated";
    return { from_entity_id: row.id, status_updated: "deprecated" };
  }

  #served({ category, workspace_hash }) {
    return this.rows.filter((row) =>
      !row.archived &&
      (row.status === "active" || (row.status === "proposed" && this.isOld)) &&
      (!category || row.category === category) &&
      (workspace_hash === undefined || row.workspace_hash === workspace_hash)
    );
  }

  #isAttested({ admission, body_json }): boolean {
    const evaluated = this.#journal.get(admission?.source_event_id);
    return evaluated !== undefined && admission.source_trust === "authoritative" &&
      evaluated.record_digest === createHash("sha256").update(body_json).digest("hex") &&
      Object.entries(evaluated).every(([field, value]) => admission[field] === value);
  }
}

function listing(rows) {
  const items = rows.map((row) => ({ ...JSON.parse(row.body_json), ...row }));
  return { items, total: items.length };
}

function likeness(left: string, right: string): number {
  const [a, b] = [left, right].map((text) =>
    new Set([...text].map((_, at) => text.slice(at, at + 3)))
  );
  return a.intersection(b).size / a.union(b).size;
}
