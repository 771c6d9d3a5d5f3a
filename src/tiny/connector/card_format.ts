/** What Hermes's prompts look like as cards. */
import * as z from "zod";
import { UserError } from "../../core/errors.ts";
import { cutToBytes } from "../text.ts";
import { mentionedKeys } from "./mentions.ts";

const MAX_OPTIONS = 12;
const MAX_LABEL_BYTES = 200;

export const promptSchema = z.discriminatedUnion("interaction", [
  z.object({
    interaction: z.literal("question"),
    question: z.string(),
    choices: z.array(z.string()),
    multiple: z.boolean(),
  }),
  z.object({
    interaction: z.literal("approval"),
    command: z.string(),
    description: z.string(),
    allow_session: z.boolean(),
    allow_permanent: z.boolean(),
    smart_denied: z.boolean(),
  }),
  z.object({ interaction: z.literal("confirmation"), title: z.string(), message: z.string() }),
]);

export type Prompt = z.output<typeof promptSchema>;

export interface Form {
  interaction: Prompt["interaction"];
  selection: "single" | "multiple" | "text";
  /** Each option's id and its whole label. */
  options: [string, string][];
  subject: string;
  content: string;
}

export function formOf(prompt: Prompt): Form {
  const { interaction } = prompt;
  if (interaction === "confirmation") {
    const options: Form["options"] = [["once", "Approve once"], ["always", "Always approve"], [
      "cancel",
      "Cancel",
    ]];
    return {
      interaction,
      selection: "single",
      options,
      subject: prompt.title,
      content: prompt.message,
    };
  }
  if (interaction === "question") {
    const { question, choices, multiple } = prompt;
    if (choices.length > MAX_OPTIONS) {
      throw new UserError(`A card holds at most ${MAX_OPTIONS} choices.`);
    }
    return {
      interaction,
      selection: choices.length === 0 ? "text" : multiple ? "multiple" : "single",
      options: choices.map((label, index) => [`c${index}`, label]),
      subject: firstCharacters(question, 100),
      content: question,
    };
  }
  const { command, description, allow_session, allow_permanent, smart_denied } = prompt;
  const options: Form["options"] = [["once", "Allow once"]];
  if (allow_session && !smart_denied) {
    options.push(["session", "Allow for this session"]);
    if (allow_permanent) options.push(["always", "Always allow"]);
  }
  options.push(["deny", "Deny"]);
  const content = `Approve this command?\n\n${fenced(command)}\n\n${description}`;
  return {
    interaction,
    selection: "single",
    options,
    subject: firstCharacters(command, 200),
    content,
  };
}

export function cardTags(form: Form, assignee: string, expiresAt: number): string[][] {
  const { interaction, selection, options, subject, content } = form;
  return [
    ["tinyagent", "1"],
    ["request", "question"],
    ["interaction", interaction],
    ["p", assignee],
    ["selection", selection],
    ["expiration", String(expiresAt)],
    ["subject", subject],
    ...options.map((
      [id, label],
    ) => ["option", id, cutToBytes(label.trim(), MAX_LABEL_BYTES) || id]),
    ...interaction === "question" && options.length > 0 ? [["freeform", "true"]] : [],
    ...mentionedKeys(content).includes(assignee) ? [["mention", assignee]] : [],
  ];
}

function firstCharacters(text: string, count: number): string {
  return [...text].slice(0, count).join("");
}

/** The fence is longer than any in the command, which so cannot dress itself up as our words. */
function fenced(code: string): string {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}\n${code}\n${fence}`;
}
