/** A plugin that Satchel writes into a Hermes home and enables, and can take out again. */
import { join } from "node:path";
import * as z from "zod";
import { UserError } from "../core/errors.ts";
import { jsonText, readTextIfPresent } from "../core/files.ts";
import { listIfPresent, statIfPresent } from "../core/paths.ts";
import { type Change, planFolder } from "./changes.ts";
import { disablePlugin, enablePlugin } from "./enable.ts";

/** Marks a plugin folder as ours, and says how to restore config.yaml. */
const RECEIPT = "receipt.json";

const receiptSchema = z.object({
  createdConfig: z.boolean(),
  undo: z.object({
    sha256: z.string(),
    splices: z.array(z.object({ at: z.number(), removed: z.string(), inserted: z.string() })),
  }),
});

export function pluginFolder(home: string, name: string): string {
  return join(home, "plugins", name);
}

/** The changes that write and enable a plugin. None, when it is up to date. */
export function planPlugin(home: string, name: string, files: Map<string, string>): Change[] {
  const folder = ownFolder(home, name);
  const path = join(home, "config.yaml");
  const before = readTextIfPresent(path);
  const { text, undo } = enablePlugin({ path, text: before ?? "" }, name);
  const kept = text === before ? readTextIfPresent(join(folder, RECEIPT)) : undefined;
  const receipt = kept ?? jsonText({ createdConfig: before === undefined, undo });

  // The receipt comes first and config.yaml last, so that an interrupted install can be undone.
  const changes = planFolder(folder, new Map([[RECEIPT, receipt], ...files]));
  // A new config.yaml will come to hold credentials.
  const mode = before === undefined ? 0o600 : undefined;
  if (text !== before) changes.push({ action: "write", path, content: text, mode });
  return changes;
}

export function planPluginRemoval(home: string, name: string): Change[] {
  const folder = ownFolder(home, name);
  const receipt = readReceipt(folder);
  const path = join(home, "config.yaml");
  const before = readTextIfPresent(path) ?? "";
  const content = disablePlugin({ path, text: before }, name, receipt?.undo);

  const changes: Change[] = [];
  if (content !== before) {
    const wasAbsent = content === "" && receipt?.createdConfig;
    changes.push(wasAbsent ? { action: "remove", path } : { action: "write", path, content });
  }
  if (statIfPresent(folder)) changes.push({ action: "remove", path: folder });
  return changes;
}

function ownFolder(home: string, name: string): string {
  const folder = pluginFolder(home, name);
  const names = listIfPresent(folder).map((entry) => entry.name);
  if (names.length === 0 || names.some((name) => name.startsWith(RECEIPT))) return folder;
  throw new UserError(`${folder} is a plugin that Satchel did not write. Move it away first.`);
}

function readReceipt(folder: string): z.output<typeof receiptSchema> | undefined {
  try {
    return receiptSchema.parse(JSON.parse(Deno.readTextFileSync(join(folder, RECEIPT))));
  } catch {
    // Without one, the plugin is still taken out of the list; only the layout may differ.
    return undefined;
  }
}
