/** What the agent says in rooms: messages, and edits and deletions of them. */
import { UserError } from "../../core/errors.ts";
import type { Store } from "../../core/store.ts";
import { type Draft, HEX_64, KIND, type NostrEvent, nowSeconds } from "../event.ts";
import { browseGrant } from "../grant.ts";
import type { Relay } from "../relay/relay.ts";
import type { Inbox } from "./inbox.ts";
import { mentionTags } from "./mentions.ts";
import type { Outbox } from "./outbox.ts";
import { roomOf, type Route, routeOfAnswer, routeUnder } from "./threads.ts";

const KEEP_POSTS = 5000;

/** In a turn, `draft` is streamed text and `tool` is any other line before the `final` reply. */
export type Role = "final" | "draft" | "tool" | "file" | "notice";

export interface Place {
  room: string;
  thread?: string | null;
  reply_to?: string | null;
}

export interface Post {
  event: NostrEvent;
  role: Role;
  editedAt: number;
}

export class Posts {
  constructor(
    private readonly store: Store,
    private readonly relay: Relay,
    private readonly inbox: Inbox,
    private readonly outbox: Outbox,
  ) {}

  /** An event of a room, from the store when it is there. */
  async find(room: string, id: string): Promise<NostrEvent | undefined> {
    const known = (this.inbox.get(id) ?? this.#select("id", id))?.event;
    const event = known ?? (await this.relay.query([{ "ids": [id], "#h": [room], "limit": 1 }]))[0];
    return event && roomOf(event) === room ? event : undefined;
  }

  /** An outage does not hold up a reply: without the parent, its ids are enough to go by. */
  async route({ room, thread, reply_to }: Place): Promise<Route> {
    const [root, parent] = [thread, reply_to].map((id) => HEX_64.test(id ?? "") ? id! : undefined);
    const target = parent ?? root;
    const event = target && await this.find(room, target).catch(() => undefined);
    if (event && !(root && event.kind === KIND.message)) return routeOfAnswer(event);
    return routeUnder(room, root ? KIND.threadReply : KIND.message, root ?? parent, target);
  }

  /** The post that an earlier attempt at the adapter's `call` made. */
  madeBy(call: string): NostrEvent | undefined {
    return this.#select("call", call)?.event;
  }

  add(draft: Draft, role: Role, call?: string): NostrEvent {
    let event = this.relay.identity.sign(draft);
    // The same words twice in one second would be one event.
    while (this.#select("id", event.id)) {
      event = this.relay.identity.sign({ ...draft, created_at: event.created_at + 1 });
    }
    this.store.transaction(() => {
      const values = [event.id, JSON.stringify(event), role, call ?? null];
      this.store.run("INSERT INTO posts (id, event, role, call) VALUES (?, ?, ?, ?)", ...values);
      this.outbox.add(event, { isEssential: role !== "draft" && role !== "tool" });
    });
    return event;
  }

  /** Tells a room something on the connector's own behalf. */
  notice(about: NostrEvent, content: string): void {
    this.add({ ...routeOfAnswer(about), content }, "notice");
  }

  /** One of the agent's own messages. */
  async own(room: string, id: string): Promise<Post> {
    const event = HEX_64.test(id) ? await this.find(room, id) : undefined;
    if (event?.pubkey !== this.relay.identity.pubkey) {
      throw new UserError(`The agent has no such message in room ${room}.`);
    }
    return this.#select("id", id) ?? { event, role: "notice", editedAt: 0 };
  }

  edit({ event: original }: Post, content: string, isFinal: boolean): NostrEvent {
    const { id, created_at, tags } = original;
    const topic = `edit/${id}`;
    return this.store.transaction(() => {
      // Readers take the newest edit, so two that they may both see must not share a second.
      const last = this.#select("id", id)?.editedAt ?? 0;
      const time = Math.max(
        nowSeconds(),
        created_at,
        this.outbox.withdraw(topic) ? last : last + 1,
      );
      // An edit replaces the attachments too.
      const files = tags.filter(([name]) => name === "imeta");
      const event = this.relay.identity.sign({
        kind: KIND.edit,
        tags: [["h", roomOf(original)], ["e", id], ...mentionTags(content), ...files],
        content,
        created_at: time,
      });
      this.store.run("UPDATE posts SET edited_at = ? WHERE id = ?", time, id);
      if (isFinal) this.outbox.promote(id);
      this.outbox.add(event, { isEssential: isFinal, topic });
      return event;
    });
  }

  async delete({ event: original }: Post): Promise<NostrEvent> {
    // The room's own kind comes second, since it closes everyone's subscriptions.
    const kinds = [KIND.deletion, KIND.roomDeletion];
    const { standing } = await browseGrant(this.relay, { kinds });
    const kind = kinds.find((kind) => !standing?.missing?.kinds.includes(kind));
    if (kind === undefined) {
      throw new UserError("To delete a message, the grant needs kind 5 or 9005.");
    }
    const tags = [["h", roomOf(original)], ["e", original.id]];
    const event = this.relay.identity.sign({ kind, tags, content: "" });
    this.outbox.withdraw(`edit/${original.id}`);
    this.outbox.add(event, { isEssential: false });
    return event;
  }

  prune(): void {
    this.store.run("DELETE FROM posts WHERE seq <= (SELECT max(seq) FROM posts) - ?", KEEP_POSTS);
  }

  #select(column: "id" | "call", value: string): Post | undefined {
    const row = this.store.get<{ event: string; role: Role; editedAt: number }>(
      `SELECT event, role, edited_at AS editedAt FROM posts WHERE ${column} = ?`,
      value,
    );
    return row && { ...row, event: JSON.parse(row.event) };
  }
}
