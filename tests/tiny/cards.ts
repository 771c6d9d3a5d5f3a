import { tagValue } from "../../src/tiny/event.ts";

/** The tags that make a kind 1111 event an answer to `card`, without the room. */
export function answerTags(card) {
  const values = { e: card.id, k: String(card.kind), p: card.pubkey };
  return Object.entries(values).flatMap((
    [name, value],
  ) => [[name, value], [name.toUpperCase(), value]]);
}

export function answerCard(relay, user, card, content: string) {
  return relay.say(user, content, {
    room: tagValue(card, "h"),
    kind: 1111,
    tags: answerTags(card),
  });
}

export function optionsOf(card): string[] {
  return card.tags.filter(([name]) => name === "option").map(([, id]) => id);
}
