/** All that a plugin can ask of the host, and the one place where permissions are checked. */
import * as z from "zod";
import { validate } from "../../core/validate.ts";
import { permissionError } from "../kit/context.ts";
import type { Manifest, Permission, Theme } from "../kit/plugin.ts";
import { fetchParams, proxiedFetch } from "./proxied_fetch.ts";
import { PluginStorage } from "./storage.ts";
import type { HostOptions, Limits } from "./types.ts";

/** The plugin on whose port a call arrived. Its manifest lists only what was granted. */
export interface Caller {
  manifest: Manifest;
  options: HostOptions;
  limits: Limits;
  theme(): Theme;
  /** Aborted when the plugin is removed. */
  signal: AbortSignal;
}

interface Method {
  needs: Permission | null;
  run(params: unknown, caller: Caller): unknown;
}

function method<Params extends z.ZodType>(
  needs: Permission | null,
  schema: Params,
  run: (params: z.output<Params>, caller: Caller) => unknown,
): Method {
  return { needs, run: (params, caller) => run(validate(schema, params, "Bad call"), caller) };
}

const clipped = (most: number) => z.string().transform((text) => text.slice(0, most));
const note = z.object({ message: clipped(2000), level: z.enum(["info", "warning", "error"]) });
const keyed = z.object({ key: z.string().max(256) });

function storageOf({ options, manifest, limits }: Caller): PluginStorage {
  return new PluginStorage(options.storage ?? localStorage, manifest.id, limits.storageLength);
}

const METHODS = new Map<string, Method>(Object.entries({
  "log": method(null, note, ({ message, level }, { options, manifest }) => {
    options.onLog?.(manifest, message, level);
  }),
  "panel.setTitle": method("panel", z.object({ title: clipped(200) }), ({ title }, caller) => {
    caller.options.onTitle?.(caller.manifest, title);
  }),
  "notifications.show": method("notifications", note, ({ message, level }, caller) => {
    caller.options.onNotification?.(caller.manifest, message, level);
  }),
  "storage.get": method("storage", keyed, ({ key }, caller) => storageOf(caller).read().get(key)),
  "storage.keys": method(
    "storage",
    z.unknown(),
    (_, caller) => [...storageOf(caller).read().keys()],
  ),
  "storage.delete": method("storage", keyed, ({ key }, caller) => {
    storageOf(caller).write(key, undefined);
  }),
  "storage.set": method(
    "storage",
    keyed.extend({ value: z.unknown().default(null) }),
    ({ key, value }, caller) => storageOf(caller).write(key, value),
  ),
  "theme.get": method("theme", z.unknown(), (_, caller) => caller.theme()),
  "fetch": method(
    "fetch",
    fetchParams,
    (request, caller) => proxiedFetch(request, { ...caller, origins: caller.manifest.origins }),
  ),
}));

/** Returns the result, or a promise of it. Throws when the call is refused. */
export function dispatch(name: string, params: unknown, caller: Caller): unknown {
  const method = METHODS.get(name);
  if (!method) throw new Error(`There is no method ${JSON.stringify(name.slice(0, 100))}.`);
  if (method.needs && !caller.manifest.permissions.includes(method.needs)) {
    throw permissionError(method.needs);
  }
  return method.run(params, caller);
}
