/** The files whose names and formats are tinyagent's: the lock that excludes it, and its cursor. */
import { accessSync, constants } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { sha256 } from "../../core/digest.ts";
import { UserError } from "../../core/errors.ts";
import { readTextIfPresent, withoutBom } from "../../core/files.ts";
import { isProfile } from "../../core/home.ts";
import { parseJson } from "../../core/validate.ts";
import { relayBase } from "../relay/address.ts";
import { OVERLAP_SECONDS } from "../relay/subscription.ts";
import type { RoomSettings } from "./settings.ts";

const cursorSchema = z.object({
  cursor: z.int(),
  floor: z.int().optional(),
  seen: z.union([z.array(z.string()), z.record(z.string(), z.int())]).default([]),
});

export interface ImportedCursor {
  floor: number;
  newest: number;
  /** Each handled event's id and time. */
  seen: [string, number][];
}

export function hashedName(...parts: string[]): string {
  return sha256(parts.join("\0")).slice(0, 24);
}

/** tinyagent hashes the URL as it was written, so each likely spelling has a lock. */
export function lockPaths(home: string, relayUrl: string, pubkey: string): string[] {
  const base = relayBase(relayUrl);
  const shared = join(isProfile(home) ? dirname(dirname(home)) : home, "state/tinyagent/locks");
  const folder = [shared, join(Deno.env.get("TMPDIR") || "/tmp", "tinyagent-locks")].find(canUse);
  if (!folder) throw new UserError(`Cannot write to ${shared}. Check its permissions.`);
  return [...new Set([relayUrl, base, `${base}/`])]
    .map((url) => join(folder, `${hashedName(url, pubkey)}.lock`));
}

function canUse(folder: string): boolean {
  try {
    Deno.mkdirSync(folder, { recursive: true, mode: 0o700 });
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Where tinyagent stopped, if it ran with these settings. Throws when its file is damaged. */
export function readOriginalCursor(
  home: string,
  { relayUrl, rooms }: Pick<RoomSettings, "relayUrl" | "rooms">,
  pubkey: string,
): ImportedCursor | undefined {
  const name = hashedName(relayUrl, pubkey, rooms.toSorted().join("\0"));
  const path = join(home, "state/tinyagent", `${name}.json`);
  const text = readTextIfPresent(path);
  if (text === undefined) return undefined;
  const saved = cursorSchema.safeParse(parseJson(withoutBom(text))).data;
  if (!saved) throw new UserError(`tinyagent's cursor ${path} is damaged, and was not imported`);
  const { cursor, floor = cursor, seen } = saved;
  return {
    floor: Math.max(floor, cursor - OVERLAP_SECONDS),
    newest: cursor,
    seen: Array.isArray(seen) ? seen.map((id) => [id, cursor]) : Object.entries(seen),
  };
}
