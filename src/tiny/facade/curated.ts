/** The relay's tools that an agent may be given. Raw publishing and management are not among them. */
import { UserError } from "../../core/errors.ts";

export const DIAGNOSE_TOOL = "tiny_diagnose";

export const READ_TOOLS = [
  ...["list_repositories", "read_repository", "list_issues", "read_issue"],
  ...["list_pull_requests", "read_pull_request", "list_files", "read_file", "read_attachment"],
  ...["list_rooms", "read_room", "read_thread", "list_wiki", "read_wiki_page"],
  ...["list_jobs", "read_job", "read_status"],
];

/** Each write tool, and the only kinds that are signed for it. */
export const WRITE_TOOLS = new Map<string, number[]>(Object.entries({
  create_issue: [1621],
  create_pull_request: [1618],
  comment: [1111],
  post_message: [9],
  start_thread: [11],
  reply_in_thread: [12],
  react: [7],
  publish_wiki_page: [30818],
  propose_wiki_merge: [818],
  upload_attachment: [],
  request_decision: [9, 1111],
  request_grant: [1111],
  request_job: [43001],
  accept_job: [43002],
  job_progress: [43003],
  job_result: [43004],
  job_error: [43006],
  cancel_job: [43005],
}));

export interface Exposure {
  /** Replaces the whole set, and fixes its order. */
  tools?: string[];
  allowWrites: boolean;
}

export function exposedTools({ tools, allowWrites }: Exposure): string[] {
  if (tools === undefined) return [...READ_TOOLS, ...allowWrites ? WRITE_TOOLS.keys() : []];
  if (tools.length === 0) throw new UserError("--tools names no tool. Name some, or leave it out.");
  const chosen = [...new Set(tools)].filter((name) => name !== DIAGNOSE_TOOL);
  for (const name of chosen.filter((name) => !READ_TOOLS.includes(name))) {
    if (!WRITE_TOOLS.has(name)) {
      const all = exposedTools({ allowWrites: true }).join(", ");
      throw new UserError(`${JSON.stringify(name)} is not an offered tool. The tools are ${all}.`);
    }
    if (!allowWrites) throw new UserError(`${name} is a write tool, so it needs --allow-writes.`);
  }
  return chosen;
}
