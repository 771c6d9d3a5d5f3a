/** Open cards. Each is bound to one waiter in one run of the gateway, and is answered once. */
import { UserError } from "../../core/errors.ts";
import type { Store } from "../../core/store.ts";
import { type NostrEvent, nowSeconds, tagValue } from "../event.ts";
import { type Card, judgeAnswer } from "./card_answers.ts";
import { cardTags, formOf, type Prompt } from "./card_format.ts";
import type { Posts } from "./posts.ts";
import type { Session } from "./session.ts";
import type { Route } from "./threads.ts";

/** For this long after a card expires, a late answer is told so. */
const KEEP_SECONDS = 86_400;
const CLOSED = "the card is no longer open";

export interface CardRequest {
  /** The adapter's name for the waiter. */
  call: string;
  turn?: string | null;
  assignee: string;
  seconds: number;
  prompt: Prompt;
}

interface Row {
  ref: string;
  card: string;
  is_open: number;
  answer: string;
}

export class Cards {
  readonly #store: Store;

  constructor(private readonly session: Session, private readonly posts: Posts) {
    this.#store = session.store;
  }

  open({ call, turn, assignee, seconds, prompt }: CardRequest, route: Route): NostrEvent {
    if (!this.session.settings.allowedUsers.has(assignee)) {
      throw new UserError("A card needs an allowed user to answer it.");
    }
    const form = formOf(prompt);
    const expiresAt = nowSeconds() + Math.ceil(seconds);
    const tags = [...route.tags, ...cardTags(form, assignee, expiresAt)];
    return this.#store.transaction(() => {
      const event = this.posts.add(
        { kind: route.kind, tags, content: form.content },
        "notice",
        call,
      );
      this.#store.run(
        `INSERT INTO cards (ref, id, card, gateway, turn, interaction, expires_at)
         VALUES (?, ?, ?, ?, ?, ?, ?)`,
        ...[call, event.id, JSON.stringify({ event, form }), this.session.gateway, turn ?? null],
        ...[form.interaction, expiresAt],
      );
      return event;
    });
  }

  /** Takes the first valid answer. An invalid one leaves the card open, and its author is told. */
  receive(answer: NostrEvent): void {
    const row = this.#store.get<Row>(
      "SELECT * FROM cards WHERE id = ?",
      tagValue(answer, "e") ?? "",
    );
    if (!row) return;
    const card: Card = JSON.parse(row.card);
    const outcome = row.is_open ? judgeAnswer(card, answer) : { refusal: CLOSED };
    if ("refusal" in outcome) return this.#refuse(card, outcome.refusal);
    this.#store.run(
      "UPDATE cards SET is_open = 0, answer = ? WHERE ref = ?",
      outcome.value,
      row.ref,
    );
    this.session.notify({ event: "answer", ref: row.ref, value: outcome.value });
  }

  /** The adapter has passed an answer on, or found that nothing in Hermes waits for it any more. */
  settle(ref: string, wasAwaited: boolean): void {
    this.#store.transaction(() => {
      const row = this.#store.get<Row>(
        "UPDATE cards SET answer = NULL WHERE ref = ? AND answer IS NOT NULL RETURNING card",
        ref,
      );
      if (row && !wasAwaited) this.#refuse(JSON.parse(row.card), CLOSED);
    });
  }

  /** Closes the cards of earlier gateways, and repeats the answers that this one may have missed. */
  recover(): void {
    const { gateway, notify } = this.session;
    this.#store.run("UPDATE cards SET is_open = 0, answer = NULL WHERE gateway != ?", gateway);
    for (
      const { ref, answer } of this.#store.all<Row>("SELECT * FROM cards WHERE answer IS NOT NULL")
    ) {
      notify({ event: "answer", ref, value: answer });
    }
  }

  /** The id of the card whose question `turn` is waiting on. */
  openQuestion(turn: string): string | undefined {
    return this.#store.get<{ id: string }>(
      "SELECT id FROM cards WHERE turn = ? AND is_open AND interaction = 'question' AND expires_at > ?",
      ...[turn, nowSeconds()],
    )?.id;
  }

  /** A confirmation stays open, since its turn ends as soon as it has asked. */
  closeFor(turn: string): void {
    this.#store.run(
      "UPDATE cards SET is_open = 0 WHERE turn = ? AND interaction != 'confirmation'",
      turn,
    );
  }

  prune(): void {
    this.#store.run("DELETE FROM cards WHERE expires_at < ?", nowSeconds() - KEEP_SECONDS);
  }

  #refuse({ event }: Card, reason: string): void {
    this.posts.notice(event, `That answer was not used: ${reason}.`);
  }
}
