import * as z from "zod";
import { UserError } from "../../core/errors.ts";
import { keyAsHex } from "../identity.ts";
import { splitList } from "../text.ts";

const ROOM_ID = /^[a-z0-9_-]{1,64}$/;

/** The profile's `TINY_*` variables, and `platforms.tiny.extra` from its config, which wins. */
export const sourcesSchema = z.object({
  env: z.record(z.string(), z.string().optional()),
  extra: z.record(z.string(), z.unknown()),
});

export interface RoomSettings {
  /** As it was written, which is what tinyagent's file names are made from. */
  relayUrl: string;
  /** None means every room that the key can read. */
  rooms: string[];
  homeRoom?: string;
  allowedUsers: Set<string>;
  requireMention: boolean;
  /** Entries that can match nothing. They are left out, and stop nothing else. */
  warnings: string[];
}

export function resolveSettings({ env, extra }: z.output<typeof sourcesSchema>): RoomSettings {
  // A YAML list becomes a comma-separated one.
  const read = (variable: string, ...keys: string[]) =>
    [...keys.map((key) => extra[key]), env[variable]]
      .map((value) => String(value ?? "").trim()).find(Boolean) ?? "";

  const relayUrl = read("TINY_RELAY_URL", "relay_url");
  if (!relayUrl) throw new UserError("TINY_RELAY_URL is not set");
  const rooms = [...new Set(splitList(read("TINY_CHANNELS", "rooms", "channels")))];
  const users = splitList(read("TINY_ALLOWED_USERS", "allowed_users"))
    .map((user) => keyAsHex(user, "npub"));
  return {
    relayUrl,
    rooms,
    homeRoom: read("TINY_HOME_CHANNEL", "home_channel") || rooms[0],
    allowedUsers: new Set(users.filter((user) => user !== undefined)),
    requireMention: !/^(false|0|no|off)$/i.test(read("TINY_REQUIRE_MENTION", "require_mention")),
    warnings: [
      ...rooms.filter((room) => !ROOM_ID.test(room))
        .map((room) =>
          `${JSON.stringify(room)} in TINY_CHANNELS is not a room id (a-z, 0-9, _ and -)`
        ),
      // The entry is not quoted, in case it is a private key.
      ...users.flatMap((user, index) =>
        user ? [] : `entry ${index + 1} of TINY_ALLOWED_USERS is not 64 hex digits or an npub`
      ),
      ...users.length === 0 ? ["TINY_ALLOWED_USERS is empty, so Hermes answers nobody"] : [],
    ],
  };
}
