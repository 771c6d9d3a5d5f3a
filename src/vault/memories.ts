import * as z from "zod";
import { valueAt } from "../core/settings.ts";
import { parseJson } from "../core/validate.ts";
import type { Payload } from "./replies.ts";
import { head } from "./text.ts";

/** The category of the copies of MEMORY.md and USER.md. They are always global. */
export const MIRROR_CATEGORY = "hermes-memory";

/** What identifies a memory. */
export interface Address {
  category: string;
  key: string;
  workspace: string;
}

export interface Memory extends Address {
  id: string;
  text: string;
  /** The Vault has not corroborated it. */
  untrusted: boolean;
  /** Only a marker is left, put there by a forget that had to spare other workspaces. */
  blanked: boolean;
}

const itemSchema = z.looseObject({
  id: z.string(),
  category: z.string(),
  key: z.string(),
  body_json: z.string().catch(""),
  workspace_hash: z.string().catch(""),
});

/** The memories in the result of a recall or a scan. */
export function memoriesIn({ items }: Payload): Memory[] {
  return (Array.isArray(items) ? items : []).flatMap((given) => {
    const item = itemSchema.safeParse(given).data;
    if (!item) return [];
    const body = parseJson(item.body_json);
    const text = [
      ...["summary", "lesson", "details"].map((field) => item[field]),
      ...["summary", "lesson", "details", "content"].map((field) => valueAt(body, field)),
      body === undefined ? head(item.body_json, 400) : "",
    ].find((text): text is string => typeof text === "string" && text.trim() !== "");
    return {
      id: item.id,
      category: item.category,
      key: item.key,
      workspace: item.workspace_hash,
      text: text?.trim() ?? "",
      untrusted: item.untrusted === true,
      blanked: valueAt(body, "forgotten") !== undefined && text === undefined,
    };
  });
}
