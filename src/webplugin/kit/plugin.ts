/** The types of a web-UI plugin: its manifest, and the `ctx` that `activate` receives. */
/// <reference lib="dom" />

export type Permission = "panel" | "notifications" | "storage" | "events" | "theme" | "fetch";

/** The content of `plugin.json`, with its defaults filled in. */
export interface Manifest {
  manifestVersion: 1;
  id: string;
  name: string;
  version: string;
  description: string;
  /** The module that exports `activate`, relative to the manifest. */
  entry: string;
  permissions: Permission[];
  /** The only origins that `ctx.fetch` may reach. */
  origins: string[];
  minify: boolean;
}

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** A panel also gets these as the CSS variables `--theme-background` and so on. */
export interface Theme {
  mode: "light" | "dark";
  background: string;
  foreground: string;
  accent: string;
  font: string;
}

export type Level = "info" | "warning" | "error";

export interface FetchOptions {
  method?: "GET" | "HEAD" | "POST" | "PUT" | "PATCH" | "DELETE";
  headers?: Record<string, string>;
  body?: string;
}

/** Each part but `plugin` and `log` needs the permission of its name, and fails without it. */
export interface Context {
  plugin: Pick<Manifest, "id" | "name" | "version" | "permissions">;
  /** Writes a line to the host's log, as `console.log` does too. */
  log(...values: unknown[]): void;
  panel: {
    /** The element to draw in. */
    readonly root: HTMLElement;
    setTitle(title: string): Promise<void>;
  };
  notifications: {
    show(message: string, level?: Level): Promise<void>;
  };
  /** Private to the plugin, and kept across reloads. */
  storage: {
    get<Value = Json>(key: string): Promise<Value | undefined>;
    set(key: string, value: unknown): Promise<void>;
    delete(key: string): Promise<void>;
    keys(): Promise<string[]>;
  };
  events: {
    /** Returns a function that stops listening. */
    on<Data = Json>(name: string, listener: (data: Data) => void): () => void;
  };
  theme: {
    get(): Promise<Theme>;
    /** Returns a function that stops listening. */
    onChange(listener: (theme: Theme) => void): () => void;
  };
  /** A request made by the host, with no cookies and no redirects. Bodies are text. */
  fetch(url: string, options?: FetchOptions): Promise<Response>;
}

/** What a plugin's entry exports. */
export interface Plugin {
  activate(ctx: Context): void | Promise<void>;
  deactivate?(): void | Promise<void>;
}
