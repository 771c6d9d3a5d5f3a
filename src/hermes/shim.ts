import type { Check } from "../core/feature.ts";
import type { Settings } from "../core/settings.ts";
import type { ToolContext } from "../core/tool.ts";
import type { Change } from "./changes.ts";

/** Answers one kind of call from the bridge. What it throws becomes the call's error. */
export type Method = (params: unknown, context: Omit<ToolContext, "cwd">) => Promise<unknown>;

/** What `satchel doctor` learned from the real Hermes. */
export interface LoadedHermes {
  /** The path of the `hermes` command. */
  command: string;
  /** How many of each the loader took from Satchel. */
  registered: { tools: number; hooks: number; middleware: number };
}

/** How a feature meets Hermes, beyond its tools. `bridge/<name>.py` is the Python half. */
export interface Shim {
  name: string;
  /** Static data for the `register` function of the Python half. */
  registration: object;
  /** The bridge calls each as `<name>.<method>`. */
  methods: Record<string, Method>;
  /** The plugin in `plugins.enabled` that this replaces, and how to switch from it. */
  original?: { name: string; advice: string };
  planInstall?(home: string): Change[] | Promise<Change[]>;
  planUninstall?(home: string): Change[];
  /** What `install` should tell the user. */
  installNotes?(settings: Settings): string[];
  check?(settings: Settings, hermes: LoadedHermes | undefined): Promise<Check[]>;
  /** Finishes up as the backend ends, within two seconds. */
  close?(): Promise<void>;
}
