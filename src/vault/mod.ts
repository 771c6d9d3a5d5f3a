/** Long-term memory in a Perseus Vault, and receipts for the actions that the Vault authorizes. */
import type { Feature } from "../core/feature.ts";
import { AUTHORITY_VARIABLES } from "./authority/settings.ts";
import { CONFIG_PATHS, MEMORY_VARIABLES } from "./settings.ts";
import { MEMORY_TOOLS } from "./tools.ts";

export { READING_TOOLS } from "./authority/known_tools.ts";
export { authorityMode, MODE_VARIABLE, MODES, OVERRIDES_VARIABLE } from "./authority/settings.ts";
export { LIFECYCLE_CAPABILITIES } from "./lifecycle.ts";
export { hasToken, PROVIDER_NAME, TOKEN_VARIABLE } from "./settings.ts";
export type { Status } from "./status.ts";
export { oneLine } from "./text.ts";

/** The parts that need SQLite or the network, for the fronts to load on first use. */
export const loadVault = (): Promise<typeof import("./service.ts")> => import("./service.ts");

export const vault: Feature = {
  name: "memory",
  tools: MEMORY_TOOLS,
  toolset: null,
  configPaths: CONFIG_PATHS,
  variables: [...MEMORY_VARIABLES, ...AUTHORITY_VARIABLES],
  check: async (settings) => await (await loadVault()).checkVault(settings),
};
