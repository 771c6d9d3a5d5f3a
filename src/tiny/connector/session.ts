import type { Store } from "../../core/store.ts";
import type { Relay } from "../relay/relay.ts";
import type { ReceivedFile } from "./files.ts";
import type { RoomSettings } from "./settings.ts";

/** A conversation as Hermes knows it. */
export interface Source {
  room: string;
  thread?: string;
  author: string;
}

/** A message for Hermes to take a turn on. The turn is named by the message's id. */
export interface HandOver extends Source {
  turn: string;
  text: string;
  created_at: number;
  /** It is for the turn now running, and must not wait for that to end. */
  is_urgent: boolean;
  parent?: { id: string; author: string; text: string; is_own: boolean };
  files: ReceivedFile[];
}

/** What the connector tells the adapter unasked. */
export type Notification =
  | { event: "status"; connected: boolean; reason?: string }
  | { event: "message" } & HandOver
  | { event: "stop"; turn: string }
  | { event: "stop_conversation" } & Source
  | { event: "answer"; ref: string; value: string };

/** What all parts of one connector share. */
export interface Session {
  hermesHome: string;
  /** Names this run of the adapter, which outlives any number of connectors. */
  gateway: string;
  settings: RoomSettings;
  relay: Relay;
  store: Store;
  notify(notification: Notification): void;
  log(line: string): void;
}
