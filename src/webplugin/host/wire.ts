/** The messages on a plugin's port. Each travels as a JSON string. */
import * as z from "zod";
import type { Context, Json, Theme } from "../kit/plugin.ts";

export type ToGuest =
  | { type: "activate"; plugin: Context["plugin"]; code: string; theme?: Theme }
  | { type: "deactivate" }
  | { type: "result"; id: number; result?: unknown; error?: string }
  | { type: "event"; name: string; data: Json }
  | { type: "theme"; theme: Theme };

export const fromGuest = z.discriminatedUnion("type", [
  z.object({ type: z.literal("call"), id: z.number(), method: z.string(), params: z.unknown() }),
  z.object({ type: z.literal("activated"), error: z.string().optional() }),
  z.object({ type: z.literal("deactivated") }),
]);

export type FromGuest = z.output<typeof fromGuest>;
