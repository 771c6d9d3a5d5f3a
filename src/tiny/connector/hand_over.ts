/** Turns an event into what Hermes is given. */
import { KIND, type NostrEvent, tagValue } from "../event.ts";
import { receiveFiles } from "./files.ts";
import type { Entry } from "./inbox.ts";
import { isAddressedTo, withoutMentionsOf } from "./mentions.ts";
import type { Parts } from "./parts.ts";
import type { HandOver, Source } from "./session.ts";
import { parentOf, roomOf, threadOf } from "./threads.ts";

export function sourceOf(event: NostrEvent): Source {
  return { room: roomOf(event), thread: threadOf(event), author: event.pubkey };
}

/** The slash command that a message holds, if it is one. */
export function commandOf({ content }: NostrEvent, agent: string): string | undefined {
  const text = withoutMentionsOf(content, agent);
  return /^\/[\w-]+(\s|$)/.test(text) ? text : undefined;
}

/** Undefined when there is nothing to run. Throws when only the relay could tell, and did not. */
export async function prepare(
  parts: Parts,
  { event, isUrgent }: Entry,
): Promise<HandOver | undefined> {
  const { relay, settings, posts, tasks } = parts;
  const agent = relay.identity.pubkey;
  const isTask = event.kind === KIND.taskRequest;
  if (isTask && await tasks.hasEnded(event)) return undefined;

  const isWanted = !settings.requireMention || isAddressedTo(event, agent);
  const parentId = isTask ? undefined : parentOf(event);
  const parent = parentId === undefined ? undefined : await posts.find(roomOf(event), parentId)
    .catch((error) => isWanted ? undefined : Promise.reject(error));
  if (!isWanted && parent?.pubkey !== agent) return undefined;

  const { files, notes } = await receiveFiles(relay, event);
  const words = isTask
    ? [tagValue(event, "subject"), event.content]
    : [commandOf(event, agent) ?? event.content];
  return {
    ...sourceOf(event),
    turn: event.id,
    text: [...words, ...notes].filter(Boolean).join("\n\n"),
    created_at: event.created_at,
    is_urgent: isUrgent,
    parent: parent &&
      {
        id: parent.id,
        author: parent.pubkey,
        text: parent.content,
        is_own: parent.pubkey === agent,
      },
    files,
  };
}
