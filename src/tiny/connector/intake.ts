/** Decides what each event from a room means. It asks the relay nothing, so a batch is atomic. */
import { KIND, type NostrEvent, tagValue } from "../event.ts";
import { ALL_ROOMS } from "./cursors.ts";
import { commandOf, sourceOf } from "./hand_over.ts";
import type { Entry } from "./inbox.ts";
import { isAddressedTo, withoutMentionsOf } from "./mentions.ts";
import type { Parts } from "./parts.ts";
import { hasExpired, parentOf, roomOf, rootOf } from "./threads.ts";
import type { Turns } from "./turns.ts";

export const WATCHED_KINDS = [
  ...[KIND.message, KIND.thread, KIND.threadReply],
  ...[KIND.answer, KIND.taskRequest, KIND.taskCancel],
];

export class Intake {
  readonly #agent: string;

  constructor(private readonly parts: Parts, private readonly turns: Turns) {
    this.#agent = parts.relay.identity.pubkey;
  }

  /** Stores a batch, oldest first, together with the cursor that moves past it. */
  receive(scope: string, events: NostrEvent[]): void {
    const { store, cursors, settings } = this.parts;
    store.transaction(() => {
      for (const event of events) {
        const room = roomOf(event);
        const isRelevant = room !== "" && (scope === ALL_ROOMS || scope === room) &&
          event.pubkey !== this.#agent && settings.allowedUsers.has(event.pubkey);
        if (isRelevant && cursors.markSeen(scope, event) && !hasExpired(event)) this.#admit(event);
      }
      cursors.advance(scope, events.at(-1)?.created_at ?? 0);
    });
    this.turns.advance();
  }

  #admit(event: NostrEvent): void {
    const { inbox, cards, settings } = this.parts;
    const isAddressed = isAddressedTo(event, this.#agent);
    if (event.kind === KIND.answer) cards.receive(event);
    else if (event.kind === KIND.taskCancel) this.#cancelRequested(event);
    else if (event.kind === KIND.taskRequest) isAddressed && inbox.add(event);
    else if (withoutMentionsOf(event.content, this.#agent) === "!cancel") {
      if (isAddressed) this.#cancelTyped(event);
    } else if (isAddressed || !settings.requireMention || parentOf(event)) {
      // Whether a reply is to the agent is looked up when its turn comes.
      inbox.add(event, this.#isForRunningTurn(event));
    }
  }

  #isForRunningTurn(event: NostrEvent): boolean {
    const head = this.parts.inbox.headOf(event);
    if (!head?.isRunning) return false;
    return Boolean(commandOf(event, this.#agent) ?? this.parts.cards.openQuestion(head.event.id));
  }

  #cancelRequested(cancel: NostrEvent): void {
    const entry = this.parts.inbox.get(tagValue(cancel, "e") ?? "");
    if (entry?.event.kind === KIND.taskRequest && entry.event.pubkey === cancel.pubkey) {
      this.turns.cancel(entry, "silence");
    }
  }

  #cancelTyped(cancel: NostrEvent): void {
    const target = this.#targetOf(cancel);
    if (target) this.turns.cancel(target, { error: `Cancelled by ${cancel.pubkey}` });
    // Hermes also starts turns of its own, as when a background process ends.
    else this.parts.notify({ event: "stop_conversation", ...sourceOf(cancel) });
  }

  #targetOf(cancel: NostrEvent): Entry | undefined {
    const { inbox, tasks } = this.parts;
    const current = inbox.headOf(cancel);
    const live = inbox.tasks().filter(({ event }) => roomOf(event) === roomOf(cancel));
    const root = rootOf(cancel);
    if (root === undefined) return current ?? live.find(({ event }) => tasks.isAccepted(event.id));
    return live.find(({ event }) => event.id === parentOf(cancel)) ??
      live.find(({ event }) => event.id === root) ??
      live.find(({ event }) => rootOf(event) === root) ?? current;
  }
}
