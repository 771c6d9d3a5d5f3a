/** Hands the inbox to Hermes, and records how each turn ends. */
import * as z from "zod";
import { backoffMs } from "../../core/backoff.ts";
import { messageOf } from "../../core/errors.ts";
import { KIND, type NostrEvent } from "../event.ts";
import { commandOf, prepare } from "./hand_over.ts";
import type { Entry } from "./inbox.ts";
import type { Parts } from "./parts.ts";
import type { Ending } from "./tasks.ts";
import { hasExpired } from "./threads.ts";

const MAX_RUNNING = 32;
const RETRIES = 3;
const RETRY = { firstMs: 1000, longestMs: 30_000 };
const LOOKUP_RETRY_MS = 2000;
/** A message that takes the gateway down with it must not do so for ever. */
const MAX_CRASHES = 5;

/** What the adapter saw of a turn. Hermes calls it a success when it has delivered an error. */
export const reportSchema = z.object({
  turn: z.string(),
  delivery: z.enum(["success", "failure", "cancelled", "refused"]),
  /** Absent when no model was asked, as for a slash command. */
  agent: z.enum(["completed", "interrupted", "failed"]).nullish(),
  reply_was_lost: z.boolean().default(false),
});

type Report = z.output<typeof reportSchema>;

export class Turns {
  /** While false, nothing new is started. */
  isConnected = false;

  constructor(private readonly parts: Parts) {}

  /** `running` are the turns that the adapter still has from an earlier connector. */
  recover(running: string[]): void {
    const { inbox, notify } = this.parts;
    for (const { event } of inbox.answeredBeforeCrash()) this.#end(event, "result");
    inbox.recover(running);
    // These were cancelled, and that connector died before it could say so.
    for (const turn of running.filter((id) => !inbox.get(id))) notify({ event: "stop", turn });
  }

  /** Starts whatever is due. */
  advance(): void {
    if (!this.isConnected) return;
    for (const entry of this.parts.inbox.claim(MAX_RUNNING)) {
      // Through a timer, so that a long run of entries that need no turn lets other work in.
      this.#handOver(entry).then(() => setTimeout(() => this.advance()));
    }
  }

  started(turn: string): void {
    const event = this.parts.inbox.get(turn)?.event;
    if (event?.kind === KIND.taskRequest) this.parts.tasks.accept(event);
  }

  finished(report: Report): void {
    const { inbox } = this.parts;
    const entry = inbox.get(report.turn);
    if (!entry?.isRunning) return;
    if (report.delivery !== "refused") this.#end(entry.event, endingOf(report));
    else if (entry.refusals >= RETRIES) this.#giveUp(entry.event, "Hermes kept refusing it");
    else inbox.postpone(report.turn, backoffMs(entry.refusals + 1, RETRY), { wasRefused: true });
    this.advance();
  }

  /** Ends an entry now, and stops its turn if it has one. */
  cancel({ event, isRunning }: Entry, ending: Ending): void {
    this.#end(event, ending);
    if (isRunning) this.parts.notify({ event: "stop", turn: event.id });
  }

  async #handOver(entry: Entry): Promise<void> {
    const { inbox, tasks, settings, notify, log } = this.parts;
    const { event } = entry;
    if (entry.crashes >= MAX_CRASHES) {
      return this.#giveUp(event, `Hermes stopped ${MAX_CRASHES} times while working on it`);
    }
    if (hasExpired(event) || !settings.allowedUsers.has(event.pubkey)) {
      const error = "The task was interrupted, and can no longer be resumed";
      return this.#end(event, tasks.isAccepted(event.id) ? { error } : "silence");
    }
    let message;
    try {
      message = await prepare(this.parts, entry);
    } catch (error) {
      log(`message ${event.id} must wait: ${messageOf(error)}`);
      return inbox.postpone(event.id, LOOKUP_RETRY_MS);
    }
    if (!message) return this.#end(event, "silence");
    const wasCancelled = !inbox.get(event.id);
    if (wasCancelled || (entry.isUrgent && !this.#mayJumpQueue(event))) return;
    notify({ event: "message", ...message });
  }

  /** A command may, and so may one typed answer to a question. Any other text goes to the back. */
  #mayJumpQueue(event: NostrEvent): boolean {
    const { inbox, cards, store, relay } = this.parts;
    if (commandOf(event, relay.identity.pubkey)) return true;
    const asker = inbox.headOf(event)?.event.id;
    if (asker && cards.openQuestion(asker)) {
      cards.closeFor(asker);
      return true;
    }
    store.transaction(() => {
      inbox.remove(event.id);
      inbox.add(event);
    });
    return false;
  }

  #giveUp(event: NostrEvent, reason: string): void {
    const { store, posts, log } = this.parts;
    log(`gave up on message ${event.id}: ${reason}`);
    store.transaction(() => {
      if (event.kind !== KIND.taskRequest) posts.notice(event, `This was not answered: ${reason}.`);
      this.#end(event, { error: reason });
    });
  }

  #end(event: NostrEvent, ending: Ending): void {
    const { store, inbox, cards, tasks } = this.parts;
    store.transaction(() => {
      if (!inbox.get(event.id)) return;
      inbox.remove(event.id);
      cards.closeFor(event.id);
      if (event.kind === KIND.taskRequest) tasks.end(event, ending);
    });
  }
}

function endingOf({ delivery, agent, reply_was_lost }: Report): Ending {
  if (delivery === "cancelled" || agent === "interrupted") return { error: "Cancelled" };
  if (reply_was_lost) return { error: "The reply could not be posted" };
  // Hermes reports a failure when the whole reply was a file.
  return agent === "completed" || (!agent && delivery === "success") ? "result" : {};
}
