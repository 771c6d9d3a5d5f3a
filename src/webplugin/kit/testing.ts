/** A host for tests. It keeps everything in memory, and enforces the manifest's permissions. */
import { createContext, type FetchResult, permissionError } from "./context.ts";
import { createDocument } from "./dom.js";
import type { Context, FetchOptions, Json, Level, Theme } from "./plugin.ts";

export interface TestOptions {
  /** What an earlier run had stored. */
  storage?: Record<string, Json>;
  /** Answers `ctx.fetch`. */
  fetch?(url: string, options: FetchOptions): Response | Promise<Response>;
}

export interface TestHost {
  ctx: Context;
  storage: Record<string, Json>;
  notifications: { message: string; level: Level }[];
  logs: string[];
  title: string;
  emit(name: string, data?: Json): void;
  setTheme(theme: Partial<Theme>): void;
  /** The panel's first element that matches. Throws when there is none. */
  find<Found extends HTMLElement = HTMLElement>(selector: string): Found;
  /** Clicks it, and waits for the calls that follow from that. */
  click(selector: string): Promise<void>;
}

type Declared = { id: string; name: string; version: string } & {
  permissions?: string[];
  origins?: string[];
};

type Params = FetchOptions & Record<"key" | "title" | "message" | "url", string> & {
  level: Level;
  value: Json;
};

export function createTestHost(manifest: Declared, options: TestOptions = {}): TestHost {
  const { id, name, version, permissions = [], origins = [] } = manifest;
  const pushes = new EventTarget();
  const push = (type: string, detail: unknown) =>
    void pushes.dispatchEvent(new CustomEvent(type, { detail }));
  let theme: Theme = {
    mode: "light",
    background: "#ffffff",
    foreground: "#000000",
    accent: "#0000ff",
    font: "sans-serif",
  };

  const methods: Record<string, (params: Params) => unknown> = {
    "log": ({ message }) => void host.logs.push(message),
    "panel.setTitle": ({ title }) => void (host.title = title),
    "notifications.show": ({ message, level }) => void host.notifications.push({ message, level }),
    "storage.get": ({ key }) => Object.hasOwn(host.storage, key) ? host.storage[key] : undefined,
    "storage.set": ({ key, value }) => void (host.storage[key] = value),
    "storage.delete": ({ key }) => void delete host.storage[key],
    "storage.keys": () => Object.keys(host.storage),
    "theme.get": () => theme,
    async fetch({ url, ...request }): Promise<FetchResult> {
      if (!origins.includes(new URL(url).origin)) throw new Error(`${url} is not in "origins".`);
      if (!options.fetch) throw new Error("Pass a fetch function to createTestHost.");
      const response = await options.fetch(url, request);
      const headers: Record<string, string> = {};
      response.headers.forEach((value, name) => headers[name] = value);
      return { status: response.status, headers, body: await response.text() };
    },
  };

  async function call<Result>(method: string, params = {}): Promise<Result> {
    const permission = method.split(".")[0]!;
    if (method !== "log" && !permissions.includes(permission)) throw permissionError(permission);
    // Values cross to a real host as JSON, and come back as copies.
    return structuredClone(await methods[method]!(JSON.parse(JSON.stringify(params)))) as Result;
  }

  const document = permissions.includes("panel") ? createDocument() : undefined;
  Object.assign(globalThis, { document });
  const plugin = { id, name, version, permissions } as Context["plugin"];
  const host: TestHost = {
    ctx: createContext(plugin, { call, pushes, root: document?.body }),
    storage: { ...options.storage },
    notifications: [],
    logs: [],
    title: name,
    emit: (name, data = null) => push(`event:${name}`, data),
    setTheme: (change) => push("theme", theme = { ...theme, ...change }),
    find<Found extends HTMLElement>(selector: string) {
      const element = host.ctx.panel.root.querySelector<Found>(selector);
      if (!element) throw new Error(`The panel has no element ${selector}.`);
      return element;
    },
    click(selector) {
      host.find(selector).click();
      return new Promise((resolve) => setTimeout(resolve));
    },
  };
  return host;
}
