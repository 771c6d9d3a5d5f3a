/** The events of a long task: accepted, progress, and one ending. */
import { KIND, type NostrEvent, tagValue } from "../event.ts";
import { clip } from "../text.ts";
import type { Outbox } from "./outbox.ts";
import type { Role } from "./posts.ts";
import { Progress } from "./progress.ts";
import type { Session } from "./session.ts";
import { roomOf } from "./threads.ts";

/** What a task's turn has put in the room. Without a final reply, the last text stands in. */
interface Posted {
  reply?: { id: string; text: string; isFinal: boolean };
  files: { id: string; name: string }[];
}

/** An error without words takes them from the reply, which is where Hermes explains a failure. */
export type Ending = "result" | "silence" | { error?: string };

export class Tasks {
  readonly #progress = new Map<string, Progress>();

  constructor(private readonly session: Session, private readonly outbox: Outbox) {}

  /** Whether the relay holds our ending, or the requester's cancel. Nobody else's counts. */
  async hasEnded(request: NostrEvent): Promise<boolean> {
    const { relay } = this.session;
    const about = { "#e": [request.id], "#h": [roomOf(request)] };
    const endings = await relay.query([
      { ...about, kinds: [KIND.taskResult, KIND.taskError], authors: [relay.identity.pubkey] },
      { ...about, kinds: [KIND.taskCancel], authors: [request.pubkey] },
    ]);
    return endings.some((ending) => tagValue(ending, "e") === request.id);
  }

  isAccepted(id: string): boolean {
    return this.#posted(id) !== undefined;
  }

  /** A task that is resumed after a crash is not accepted twice. */
  accept(request: NostrEvent): void {
    this.session.store.transaction(() => {
      if (!this.isAccepted(request.id)) this.#publish(request, KIND.taskAccepted, "");
      this.#save(request.id, { files: [] });
    });
  }

  /** Takes note of a message, or of an edit to one. For a file, `text` is its name. */
  note(request: NostrEvent, { id, role, text }: { id: string; role: Role; text: string }): void {
    const posted = this.#posted(request.id);
    if (!posted || role === "notice") return;
    if (role === "file") posted.files.push({ id, name: text });
    else if (role === "final" || !posted.reply?.isFinal || posted.reply.id === id) {
      posted.reply = { id, text, isFinal: role === "final" };
    }
    this.#save(request.id, posted);
    if (role !== "draft" && role !== "tool") return;
    const start = () =>
      new Progress((content) => this.#publish(request, KIND.taskProgress, content));
    this.#progress.getOrInsertComputed(request.id, start).note(role, text);
  }

  /** Call it in the transaction that takes the request out of the inbox, so that it happens once. */
  end(request: NostrEvent, ending: Ending): void {
    const { reply, files } = this.#posted(request.id) ?? { files: [] };
    this.#progress.get(request.id)?.stop();
    this.#progress.delete(request.id);
    this.outbox.withdraw(`progress/${request.id}`);
    this.session.store.run("DELETE FROM tasks WHERE id = ?", request.id);
    if (ending === "silence") return;
    if (ending !== "result") {
      const explanation = reply?.isFinal ? reply.text : "The task failed";
      return this.#publish(request, KIND.taskError, clip(ending.error ?? explanation, 300));
    }
    const summary = [
      clip(reply?.text.trim().split("\n")[0] ?? "", 200),
      files.length > 0 && `Posted ${files.map((file) => file.name).join(", ")}`,
    ].filter(Boolean).join("\n");
    const artifacts = [...reply ? [reply] : [], ...files].map(({ id }) => id);
    artifacts.forEach((id) => this.outbox.promote(id));
    this.#publish(request, KIND.taskResult, summary || "Done", artifacts);
  }

  #publish(request: NostrEvent, kind: number, content: string, artifacts: string[] = []): void {
    const tags = [["h", roomOf(request)], ["e", request.id], ["p", request.pubkey]];
    tags.push(...artifacts.map((id) => ["e", id]));
    const topic = kind === KIND.taskProgress ? `progress/${request.id}` : undefined;
    const event = this.session.relay.identity.sign({ kind, tags, content });
    this.outbox.add(event, { isEssential: topic === undefined, topic });
  }

  #posted(id: string): Posted | undefined {
    const row = this.session.store.get<{ posted: string }>(
      "SELECT posted FROM tasks WHERE id = ?",
      id,
    );
    return row && JSON.parse(row.posted);
  }

  #save(id: string, posted: Posted): void {
    this.session.store.run(
      "INSERT OR REPLACE INTO tasks VALUES (?, ?)",
      id,
      JSON.stringify(posted),
    );
  }
}
