/**
 * The security boundary of the facade. A write tool answers with a draft, which the relay wrote and
 * is therefore untrusted. Nothing else in the facade signs an event.
 */
import * as z from "zod";
import { valueAt } from "../../core/settings.ts";
import { type Draft, KIND, type NostrEvent, tagsSchema, tagValue, tagValues } from "../event.ts";
import type { Identity } from "../identity.ts";
import { WRITE_TOOLS } from "./curated.ts";

export const draftSchema = z.object({
  kind: z.int().min(0),
  content: z.string(),
  tags: tagsSchema,
  created_at: z.int().min(0).optional().catch(undefined),
});

export interface Call {
  tool: string;
  args: Record<string, unknown>;
  allowWrites: boolean;
}

const AUTHORIZATION_KINDS: number[] = [KIND.socketAuth, KIND.blobAuth, KIND.httpAuth];

/** A Markdown link with nothing else on its line. */
const LINK = /^!?\[((?:[^\\\[\]]|\\.)*)\]\((\S+)\)$/;

/** Signs `draft` unchanged if it is what `call` asked for, and otherwise says why not. */
export function signIfAsked(
  identity: Identity,
  draft: Draft,
  { tool, args, allowWrites }: Call,
): { event: NostrEvent } | { refusal: string } {
  const { kind } = draft;
  if (AUTHORIZATION_KINDS.includes(kind)) {
    return { refusal: `refused to sign a kind ${kind} authorization event returned by ${tool}` };
  }
  if (!allowWrites || !WRITE_TOOLS.get(tool)?.includes(kind)) {
    const lead = "the relay returned an unsigned event this tool is not expected to publish";
    return { refusal: `${lead}: kind ${kind} from ${tool}` };
  }
  const checks = { room: hasRoom, text: hasText, title: hasTitle, target: hasTarget };
  const [part] = Object.entries(checks).find(([, holds]) => !holds(draft, args)) ?? [];
  if (part === undefined) return { event: identity.sign(draft) };
  return { refusal: `refused to sign a draft from ${tool}: its ${part} is not what was asked for` };
}

function hasRoom(draft: Draft, args: Call["args"]): boolean {
  const requestTags = tagsSchema.safeParse(valueAt(args.request, "tags")).data ?? [];
  const room = args.room || tagValue({ tags: requestTags }, "h");
  const rooms = tagValues(draft, "h");
  return room ? rooms.length === 1 && rooms[0] === room : rooms.length === 0;
}

/** The caller's text, followed by nothing but one link for each of the caller's attachments. */
function hasText({ content }: Draft, args: Call["args"]): boolean {
  const asked = String(args.content ?? args.reason ?? "").trim();
  if (!content.trim().startsWith(asked)) return false;
  const added = content.trim().slice(asked.length).split("\n").filter((line) => line.trim());
  const files = Array.isArray(args.attachments) ? args.attachments : [];
  return added.length <= files.length && added.every((line, index) => {
    const [, label = "", url] = LINK.exec(line) ?? [];
    const labels = `image video attachment file ${valueAt(files[index], "filename") ?? ""}`;
    return url !== undefined && url === valueAt(files[index], "url") &&
      labels.includes(label.replace(/\\(.)/g, "$1"));
  });
}

function hasTitle(draft: Draft, args: Call["args"]): boolean {
  const asked = String(args.title ?? args.subject ?? "").trim();
  const titles = [...tagValues(draft, "subject"), ...tagValues(draft, "title")];
  return asked === "" || titles.every((title) => title.trim() === asked);
}

function hasTarget(draft: Draft, args: Call["args"]): boolean {
  const asked = args.target || args.root || args.e || valueAt(args.request, "id");
  const first = tagValue(draft, "E") ?? tagValue(draft, "e");
  return !asked || first === undefined || first === asked;
}
