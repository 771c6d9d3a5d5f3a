import { Cards } from "./cards.ts";
import { Cursors } from "./cursors.ts";
import { Inbox } from "./inbox.ts";
import { Outbox } from "./outbox.ts";
import { Posts } from "./posts.ts";
import type { Session } from "./session.ts";
import { Tasks } from "./tasks.ts";

/** A session, and the keeper of each table in its store. */
export interface Parts extends Session {
  cursors: Cursors;
  inbox: Inbox;
  outbox: Outbox;
  posts: Posts;
  cards: Cards;
  tasks: Tasks;
}

export function assemble(session: Session): Parts {
  const { store, relay, gateway, log } = session;
  const inbox = new Inbox(store, gateway);
  const outbox = new Outbox(store, relay, log);
  const posts = new Posts(store, relay, inbox, outbox);
  const [cards, tasks] = [new Cards(session, posts), new Tasks(session, outbox)];
  return { ...session, cursors: new Cursors(store), inbox, outbox, posts, cards, tasks };
}

/** Forgets what can no longer matter. Nothing unfinished or unsent is touched. */
export function prune({ cursors, posts, cards }: Parts): void {
  for (const part of [cursors, posts, cards]) part.prune();
}
