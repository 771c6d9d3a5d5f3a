import type { Json, Level, Manifest, Permission, Theme } from "../kit/plugin.ts";

export interface Limits {
  /** Characters of JSON in one message from a plugin. Default 1,048,576. */
  messageLength: number;
  /** Calls in one second; ten times as many stop the plugin. Default 200. */
  callsPerSecond: number;
  /** Calls that wait for an answer at once. Default 32. */
  pendingCalls: number;
  /** Characters of JSON that one plugin may store. Default 524,288. */
  storageLength: number;
  /** Bytes in one response. Default 4 MiB. */
  fetchBytes: number;
  /** Default 15,000. */
  fetchMs: number;
  /** Default 10,000. */
  activateMs: number;
  /** Default 2,000. */
  deactivateMs: number;
}

export interface HostOptions {
  /** Default: a plain light theme. */
  theme?: Theme;
  /** Where plugins' data is kept. Default: `localStorage`. */
  storage?: Pick<Storage, "getItem" | "setItem">;
  limits?: Partial<Limits>;
  /** The texts below are the plugin's own, so show them as text and never as HTML. */
  onNotification?(plugin: Manifest, message: string, level: Level): void;
  onTitle?(plugin: Manifest, title: string): void;
  /** Log lines, uncaught errors and refused calls. */
  onLog?(plugin: Manifest, message: string, level: Level): void;
  /** The host has stopped a plugin that was running. */
  onStop?(plugin: Manifest, reason: string): void;
}

export interface LoadOptions {
  /** The parsed `plugin.json`. It is validated here. */
  manifest: unknown;
  /** The bundle, an ES module. */
  code: string;
  /** The element that the panel fills. It must be in the document, and must not be moved. */
  container: HTMLElement;
  /** What the user agreed to. Default: all that the manifest declares. */
  granted?: Permission[];
}

export interface PluginHost {
  /** Resolves when `activate` has finished. If it fails or is late, rejects and leaves nothing. */
  load(options: LoadOptions): Promise<Manifest>;
  /** Runs `deactivate`, then removes the plugin whether or not that finished. */
  unload(id: string): Promise<void>;
  /** Sends an event to the plugins that have the permission `events`. */
  emit(name: string, data?: Json): void;
  setTheme(theme: Theme): void;
  /** Unloads every plugin. */
  dispose(): Promise<void>;
}
