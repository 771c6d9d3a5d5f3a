/** Whether an event answers a card. The relay stores any answer, and Hermes believes any choice. */
import * as z from "zod";
import { parseJson } from "../../core/validate.ts";
import { type NostrEvent, nowSeconds, tagValue } from "../event.ts";
import type { Form } from "./card_format.ts";
import { hasExpired, roomOf } from "./threads.ts";

const MAX_ANSWER_CHARACTERS = 8000;
const MAX_SECONDS_AHEAD = 60;

export interface Card {
  event: NostrEvent;
  form: Form;
}

const idsSchema = z.array(z.string());
const freeformSchema = z.strictObject({
  text: z.string().trim().min(1),
  choices: idsSchema.optional(),
});

/** The value to hand to Hermes, or why there is none. */
export function judgeAnswer(
  { event: card, form }: Card,
  answer: NostrEvent,
): { value: string } | { refusal: string } {
  const kind = String(card.kind);
  const links = {
    h: roomOf(card),
    e: card.id,
    E: card.id,
    k: kind,
    K: kind,
    p: card.pubkey,
    P: card.pubkey,
  };
  const { pubkey, created_at, content } = answer;
  const faults = {
    "the card was put to someone else": pubkey !== tagValue(card, "p"),
    "its tags do not name the card": Object.entries(links).some(([name, value]) =>
      tagValue(answer, name) !== value
    ),
    "the card has expired": hasExpired(card) || created_at >= Number(tagValue(card, "expiration")),
    "its time is off, so check your clock": created_at < card.created_at ||
      created_at > nowSeconds() + MAX_SECONDS_AHEAD,
    "it is blank": content.trim() === "",
    [`it is over ${MAX_ANSWER_CHARACTERS} characters`]: [...content].length > MAX_ANSWER_CHARACTERS,
  };
  const [refusal] = Object.entries(faults).find(([, applies]) => applies) ?? [];
  if (refusal) return { refusal };
  const value = valueOf(form, content);
  return value === undefined ? { refusal: "it is not one of the choices" } : { value };
}

function valueOf(form: Form, content: string): string | undefined {
  if (form.selection === "text") return content;
  if (form.interaction !== "question") return form.options.find(([id]) => id === content)?.[0];

  const json = parseJson(content);
  const freeform = freeformSchema.safeParse(json).data;
  if (!freeform) {
    return labelsOf(
      form,
      form.selection === "single" ? [content] : idsSchema.safeParse(json).data ?? [],
    );
  }
  if (repeatsKey(content, Object.keys(freeform).length)) return undefined;
  if (!freeform.choices?.length) return freeform.text;
  const labels = labelsOf(form, freeform.choices);
  return labels && `${labels}\n${freeform.text}`;
}

function labelsOf({ options, selection }: Form, ids: string[]): string | undefined {
  const labels = [...new Set(ids)].flatMap((id) => new Map(options).get(id) ?? []);
  if (ids.length === 0 || labels.length !== ids.length) return undefined;
  if (selection === "single") return ids.length === 1 ? labels[0] : undefined;
  return `[${labels.map((label) => JSON.stringify(label)).join(", ")}]`;
}

/** Two readers could disagree about which value of a repeated key counts. */
function repeatsKey(json: string, keys: number): boolean {
  return json.replace(/"(?:[^"\\]|\\.)*"/g, "").split(":").length - 1 > keys;
}
