/** Builds `ctx` on a connection to a host. Real plugins and tests get this same one. */
import type { Context, Permission, Theme } from "./plugin.ts";

export interface Connection {
  call<Result>(method: string, params?: object): Promise<Result>;
  /** Carries `theme` and `event:<name>`, each with its data as `detail`. */
  pushes: EventTarget;
  root?: HTMLElement;
}

export interface FetchResult {
  status: number;
  headers: Record<string, string>;
  body: string;
}

export function permissionError(permission: string): Error {
  return new Error(`This needs the permission "${permission}". Add it to plugin.json.`);
}

export function createContext(plugin: Context["plugin"], connection: Connection): Context {
  const { call, pushes, root } = connection;

  // Only a courtesy to the author: the host pushes nothing that was not granted.
  function listen<Data>(permission: Permission, type: string, listener: (data: Data) => void) {
    if (!plugin.permissions.includes(permission)) throw permissionError(permission);
    const receive = (event: Event) => listener((event as CustomEvent<Data>).detail);
    pushes.addEventListener(type, receive);
    return () => pushes.removeEventListener(type, receive);
  }

  return {
    plugin,
    log(...values) {
      // A lost log line must not become an error, which would be logged.
      call("log", { level: "info", message: describe(values) }).catch(() => {});
    },
    panel: {
      get root() {
        if (!root) throw permissionError("panel");
        return root;
      },
      setTitle: (title) => call("panel.setTitle", { title }),
    },
    notifications: {
      show: (message, level = "info") => call("notifications.show", { message, level }),
    },
    storage: {
      get: (key) => call("storage.get", { key }),
      set: (key, value) => call("storage.set", { key, value }),
      delete: (key) => call("storage.delete", { key }),
      keys: () => call("storage.keys"),
    },
    events: { on: (name, listener) => listen("events", `event:${name}`, listener) },
    theme: {
      get: () => call<Theme>("theme.get"),
      onChange: (listener) => listen("theme", "theme", listener),
    },
    async fetch(url, options) {
      const { body, ...init } = await call<FetchResult>("fetch", { ...options, url: String(url) });
      return new Response(body || null, init);
    },
  };
}

/** Values as one line of text, much as `console.log` would show them. */
export function describe(values: unknown[]): string {
  return values.map((value) => {
    if (typeof value !== "object" || value instanceof Error) return String(value);
    try {
      return JSON.stringify(value);
    } catch {
      return String(value);
    }
  }).join(" ");
}
