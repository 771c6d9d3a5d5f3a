/** The browser library that runs plugins. The build writes it to `dist/plugin-host.js`. */
import type { Json, Manifest, Theme } from "../kit/plugin.ts";
import { parseManifest } from "../manifest.ts";
import { RunningPlugin } from "./running_plugin.ts";
import type * as types from "./types.ts";

const LIMITS: types.Limits = {
  messageLength: 1024 * 1024,
  callsPerSecond: 200,
  pendingCalls: 32,
  storageLength: 512 * 1024,
  fetchBytes: 4 * 1024 * 1024,
  fetchMs: 15_000,
  activateMs: 10_000,
  deactivateMs: 2000,
};

const FONT = "system-ui, sans-serif";

export const THEMES: Record<Theme["mode"], Theme> = {
  light: {
    mode: "light",
    background: "#ffffff",
    foreground: "#1c2127",
    accent: "#1f5fd6",
    font: FONT,
  },
  dark: {
    mode: "dark",
    background: "#16191e",
    foreground: "#e6e9ee",
    accent: "#7fb0ff",
    font: FONT,
  },
};

export class PluginHost implements types.PluginHost {
  readonly #plugins = new Map<string, RunningPlugin>();
  readonly #onVisibility = () => this.emit("visibility", { visible: !document.hidden });
  #theme: Theme;

  constructor(private readonly options: types.HostOptions = {}) {
    this.#theme = options.theme ?? THEMES.light;
    document.addEventListener("visibilitychange", this.#onVisibility);
  }

  async load({ manifest: data, code, container, granted }: types.LoadOptions): Promise<Manifest> {
    const { manifest: declared, problems } = parseManifest(data);
    if (!declared) throw new Error(`The manifest is not valid: ${problems.join("; ")}`);
    if (this.#plugins.get(declared.id)?.isRemoved === false) {
      throw new Error(`The plugin ${declared.id} is already loaded. Unload it first.`);
    }
    const permissions = declared.permissions.filter((name) => granted?.includes(name) ?? true);
    const manifest = { ...declared, permissions };
    const plugin = new RunningPlugin(container, {
      manifest,
      options: this.options,
      limits: { ...LIMITS, ...this.options.limits },
      theme: () => this.#theme,
    });
    this.#plugins.set(manifest.id, plugin);
    await plugin.activate(code);
    return manifest;
  }

  async unload(id: string): Promise<void> {
    const plugin = this.#plugins.get(id);
    await plugin?.deactivate();
    if (this.#plugins.get(id) === plugin) this.#plugins.delete(id);
  }

  emit(name: string, data: Json = null): void {
    for (const plugin of this.#plugins.values()) {
      plugin.push("events", { type: "event", name, data });
    }
  }

  setTheme(theme: Theme): void {
    this.#theme = theme;
    for (const plugin of this.#plugins.values()) plugin.push("theme", { type: "theme", theme });
  }

  async dispose(): Promise<void> {
    document.removeEventListener("visibilitychange", this.#onVisibility);
    await Promise.all([...this.#plugins.keys()].map((id) => this.unload(id)));
  }
}
