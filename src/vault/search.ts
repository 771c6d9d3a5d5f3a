/** Reads from a Vault. Every request names a workspace, since one that names none sees them all. */
import { memoriesIn, type Memory, MIRROR_CATEGORY } from "./memories.ts";
import { head } from "./text.ts";
import type { Vault } from "./vault.ts";

const MAX_QUERY_LENGTH = 2000;
const PERSONAL_CATEGORIES = ["preference", "personal"];
/** The personal profile ignores workspaces, so ask for enough that ours are among the answers. */
const PERSONAL_LIMIT = 100;

export interface Search {
  workspace: string;
  query: string;
  limit: number;
  category?: string;
}

interface Read {
  verb: "recall" | "recall_when";
  args: object;
  /** Whatever comes back from elsewhere is dropped. */
  workspace: string;
}

/** The default profile leaves these categories out. */
export function profileFor(category: string): { retrieval_profile?: string } {
  return PERSONAL_CATEGORIES.includes(category) ? { retrieval_profile: "personal" } : {};
}

/** Recalls by keyword. Only a failure of the main request is an error. */
export async function search(vault: Vault, wanted: Search, signal: AbortSignal): Promise<Memory[]> {
  const revision = vault.outbox.revision();
  const results = await readAll(vault, keywordReads(wanted), signal);
  if (results[0]?.status === "rejected") throw results[0].reason;
  return fresh(vault, interleave(results.map(valueOrNone)), revision).slice(0, wanted.limit);
}

/** Recalls by trigger and by keyword, all at once. A request that fails counts as empty. */
export async function searchForTurn(
  vault: Vault,
  workspace: string,
  query: string,
  signal: AbortSignal,
): Promise<Memory[]> {
  const revision = vault.outbox.revision();
  const args = { context: head(query, MAX_QUERY_LENGTH), limit: 4 };
  const [triggered = [], ...matched] = (await readAll(vault, [
    { verb: "recall_when", args, workspace },
    ...keywordReads({ workspace, query, limit: 6 }),
  ], signal)).map(valueOrNone);
  return fresh(vault, [...triggered, ...interleave(matched)], revision).slice(0, 8);
}

function keywordReads({ workspace, query, limit, category }: Search): Read[] {
  const read = (workspace: string, more: object): Read => (
    { verb: "recall", args: { query: head(query, MAX_QUERY_LENGTH), limit, ...more }, workspace }
  );
  const personal = { retrieval_profile: "personal", limit: PERSONAL_LIMIT };
  const mirror = read("", { category: MIRROR_CATEGORY });
  if (category === MIRROR_CATEGORY) return [mirror];
  if (category) {
    return [read(workspace, { category, ...PERSONAL_CATEGORIES.includes(category) && personal })];
  }
  return [read(workspace, {}), read(workspace, personal), ...workspace ? [mirror] : []];
}

function readAll(
  { client }: Vault,
  reads: Read[],
  signal: AbortSignal,
): Promise<PromiseSettledResult<Memory[]>[]> {
  return Promise.allSettled(reads.map(async ({ verb, args, workspace }) => {
    const payload = await client.call(verb, { ...args, workspace_hash: workspace }, signal);
    return memoriesIn(payload).filter((memory) => memory.workspace === workspace && memory.text);
  }));
}

function valueOrNone(result: PromiseSettledResult<Memory[]>): Memory[] {
  return result.status === "fulfilled" ? result.value : [];
}

/** The best of each list, then the second best, and so on: their scores cannot be compared. */
function interleave(lists: Memory[][]): Memory[] {
  return lists.flatMap((list) => list.map((memory, rank) => ({ memory, rank })))
    .sort((left, right) => left.rank - right.rank)
    .map(({ memory }) => memory);
}

/** Drops repeats, and what was forgotten or rewritten while the request was on its way. */
function fresh({ outbox }: Vault, memories: Memory[], revision: number): Memory[] {
  return [...new Map(memories.map((memory) => [memory.id, memory])).values()]
    .filter((memory) => !outbox.isStale(memory, revision));
}
