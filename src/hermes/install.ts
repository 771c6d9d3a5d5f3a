import { join } from "node:path";
import { stringify } from "yaml";
import * as z from "zod";
import { UserError } from "../core/errors.ts";
import { readTextIfPresent } from "../core/files.ts";
import { listIfPresent, statIfPresent } from "../core/paths.ts";
import { programs } from "../core/programs.ts";
import type { Change } from "./changes.ts";
import { disablePlugin, enablePlugin } from "./enable.ts";
import { manifest, PLUGIN_NAME, registration } from "./registration.ts";

/** Marks a plugin folder as ours, and says how to restore config.yaml. */
const RECEIPT = "receipt.json";

const receiptSchema = z.object({
  createdConfig: z.boolean(),
  undo: z.object({
    sha256: z.string(),
    splices: z.array(z.object({ at: z.number(), removed: z.string(), inserted: z.string() })),
  }),
});

export function bridgeFolder(home: string): string {
  return join(home, "plugins", PLUGIN_NAME);
}

/** What `satchel install` would change in `home`. Nothing, when it is up to date. */
export async function planInstall(home: string): Promise<Change[]> {
  const folder = ownFolder(home);
  const path = join(home, "config.yaml");
  const before = readTextIfPresent(path);
  const { text, undo } = enablePlugin({ path, text: before ?? "" }, PLUGIN_NAME);
  const editsConfig = text !== before;

  // The receipt comes first and config.yaml last, so that an interrupted install can be undone.
  const files = new Map<string, string>();
  if (editsConfig || !statIfPresent(join(folder, RECEIPT))) {
    files.set(RECEIPT, json({ createdConfig: before === undefined, undo }));
  }
  const bridge = (await programs()).asset("bridge");
  for (const name of listIfPresent(bridge).map((entry) => entry.name).sort()) {
    files.set(name, Deno.readTextFileSync(join(bridge, name)));
  }
  files.set("registration.json", json(registration()));
  files.set("plugin.yaml", stringify(manifest()));

  const outdated = listIfPresent(folder).filter(({ name, isFile }) =>
    isFile && name !== RECEIPT && !files.has(name)
  );
  return [
    ...[...files]
      .map(([name, content]) => ({ action: "write" as const, path: join(folder, name), content }))
      .filter(({ path, content }) => readTextIfPresent(path) !== content),
    ...outdated.map(({ name }) => ({ action: "remove" as const, path: join(folder, name) })),
    // A new config.yaml will come to hold credentials.
    ...editsConfig
      ? [{ action: "write" as const, path, content: text, mode: before ? undefined : 0o600 }]
      : [],
  ];
}

/** What `satchel uninstall` would change in `home`. Stored state is never among it. */
export function planUninstall(home: string): Change[] {
  const folder = ownFolder(home);
  const receipt = readReceipt(folder);
  const path = join(home, "config.yaml");
  const before = readTextIfPresent(path) ?? "";
  const content = disablePlugin({ path, text: before }, PLUGIN_NAME, receipt?.undo);

  const changes: Change[] = [];
  if (content !== before) {
    const wasAbsent = content === "" && receipt?.createdConfig;
    changes.push(wasAbsent ? { action: "remove", path } : { action: "write", path, content });
  }
  if (statIfPresent(folder)) changes.push({ action: "remove", path: folder });
  return changes;
}

function ownFolder(home: string): string {
  const folder = bridgeFolder(home);
  const names = listIfPresent(folder).map((entry) => entry.name);
  const isOurs = names.some((name) => name.startsWith(RECEIPT) || name === "registration.json");
  if (names.length === 0 || isOurs) return folder;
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

function json(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
