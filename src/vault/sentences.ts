/** Finds the sentences of a conversation that may be worth keeping. It uses no model. */

export interface Message {
  role: string;
  text: string;
}

export interface Sentence {
  text: string;
  /** Above zero. The higher, the likelier that it lasts. */
  score: number;
}

const SHORTEST = 16;
const LONGEST = 600;

/** Code, recalled memory and a host's own summaries are not what anybody said. */
const NOT_SAID = [
  /<memory-context>[^]*?(?:<\/memory-context>|$)/gi,
  /```[^]*?(?:```|$)/g,
  /^(?:## Recalled from Perseus Vault|- \[[^\]\n]{1,200}\] ).*/gm,
  /^\[(?:CONTEXT (?:COMPACTION|SUMMARY)|System note|SYSTEM:|IMPORTANT:)[^]*/g,
];

const words = (list: string) => new RegExp(`\\b(?:${list.replaceAll(", ", "|")})\\b`, "i");

const DECISION = words(
  "decided, decision, agreed, chose, from now on, going forward, root cause, caused by, " +
    "the fix (?:is|was), turns out, lesson, workaround, switched to, migrated to",
);
const RULE = words(
  "remember, always, never, must, prefers?, convention, policy, deadline, actually, instead of",
);
const STATEMENT = words("is, are, was, were, has, have, uses?, runs?, lives?, needs?, happens?");
const REQUEST = /^(?:please|can|could|would|what|how|why|show|tell|list|give|find|check|thanks)\b/i;
const ABOUT_MEMORY = /\bforg[eo]t|\bI(?:'ll| will|'ve| have) (?:remember|save|note|store)/i;
const ENGLISH = words("the, to, and, of, it, this, that, for, you, my, me, with, all");

export function sentencesIn({ role, text }: Message): Sentence[] {
  if (role !== "user" && role !== "assistant") return [];
  return NOT_SAID.reduce((rest, pattern) => rest.replace(pattern, "\n"), text)
    .split(/[\r\n]+|(?<=[.!?]) +|(?<=[。！？])/)
    .map((sentence) => sentence.replace(/^(?:[\s>#*-]|\d+\. )+/, "").trim())
    .filter(({ length }) => length >= SHORTEST && length <= LONGEST)
    .map((sentence) => ({ text: sentence, score: scoreOf(sentence, role === "user") }))
    .filter(({ score }) => score > 0);
}

/** A test of whether a sentence mostly repeats one of the `known` texts, or holds most of one. */
export function repeatsAnyOf(known: string[]): (sentence: string) => boolean {
  const others = known.map(stemsOf);
  return (sentence) => {
    const own = stemsOf(sentence);
    return others.some((other) => {
      const shared = own.intersection(other).size;
      return shared > 0 && shared >= 0.6 * Math.min(own.size, Math.max(other.size, 2));
    });
  };
}

function scoreOf(sentence: string, isUser: boolean): number {
  if (/[?？:]$/.test(sentence) || ABOUT_MEMORY.test(sentence)) return 0;
  const decision = DECISION.test(sentence) ? 3 : 0;
  if (!isUser) return decision;
  const cues = decision + (RULE.test(sentence) ? 2 : 0);
  if (cues > 0) return cues + 2;
  if (REQUEST.test(sentence)) return 0;
  // The cues are English, so a statement in another language gets the benefit of the doubt.
  const isForeign = !ENGLISH.test(sentence) && /(?![a-z])\p{L}|(?:\S+ ){5}/iu.test(sentence);
  return STATEMENT.test(sentence) || isForeign ? 1 : 0;
}

/** The start of each longer word, and each pair of letters in scripts that have no spaces. */
function stemsOf(text: string): Set<string> {
  const found = text.toLowerCase().match(
    /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]{2}|[\p{L}\p{N}]{4,}/gu,
  );
  return new Set(found?.map((word) => word.slice(0, 5)));
}
