/** Where an event stands in a room, and where an answer to it belongs. */
import { HEX_64, KIND, type NostrEvent, nowSeconds, tagValue } from "../event.ts";

/** A room, and the tags and kind that put a message in the right place in it. */
export interface Route {
  kind: number;
  tags: string[][];
}

export function roomOf(event: NostrEvent): string {
  return tagValue(event, "h") ?? "";
}

function reference({ tags }: NostrEvent, marker?: string): string | undefined {
  return tags.find(([name, id = "", , own]) =>
    name === "e" && HEX_64.test(id) && (marker === undefined || own === marker)
  )?.[1];
}

/** The event that `event` stands under; undefined when it opens a conversation. */
export function rootOf(event: NostrEvent): string | undefined {
  if (event.kind === KIND.thread) return undefined;
  if (event.kind === KIND.taskRequest) return reference(event, "root");
  return reference(event, "root") ?? reference(event, "reply") ?? reference(event);
}

export function parentOf(event: NostrEvent): string | undefined {
  return reference(event, "reply") ?? rootOf(event);
}

/** The thread that Hermes is told of. Each task is its own, so that it has its own session. */
export function threadOf(event: NostrEvent): string | undefined {
  if (event.kind === KIND.message) return undefined;
  return (event.kind === KIND.threadReply ? rootOf(event) : undefined) ?? event.id;
}

/** As Hermes has its sessions: a thread is shared, and the room itself is one for each author. */
export function conversationOf(event: NostrEvent): string {
  return `${roomOf(event)}/${threadOf(event) ?? event.pubkey}`;
}

export function routeUnder(room: string, kind: number, root?: string, parent = root): Route {
  const tags = [["h", room]];
  if (root) tags.push(["e", root, "", "root"]);
  if (parent && parent !== root) tags.push(["e", parent, "", "reply"]);
  return { kind, tags };
}

export function routeOfAnswer(parent: NostrEvent): Route {
  const kind = parent.kind === KIND.message ? KIND.message : KIND.threadReply;
  return routeUnder(roomOf(parent), kind, rootOf(parent) ?? parent.id, parent.id);
}

/** An `expiration` that cannot be read counts as past. */
export function hasExpired(event: NostrEvent): boolean {
  const expiration = tagValue(event, "expiration");
  return expiration !== undefined && !(/^\d+$/.test(expiration) && +expiration > nowSeconds());
}
