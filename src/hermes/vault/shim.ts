import { schemaOf } from "../../app.ts";
import {
  LIFECYCLE_CAPABILITIES,
  MODE_VARIABLE,
  MODES,
  OVERRIDES_VARIABLE,
  PROVIDER_NAME,
  READING_TOOLS,
  TOKEN_VARIABLE,
  vault,
} from "../../vault/mod.ts";
import type { Shim } from "../shim.ts";
import { checkProvider, installNotes } from "./checks.ts";
import { closeVault, METHODS } from "./methods.ts";
import { planProviderRemoval } from "./provider_folder.ts";

/** The questions of `hermes memory setup`. A default URL here would hide the one in mcp_servers. */
const SETUP_FIELDS = [
  {
    key: "token",
    description: "Bearer token of the Vault",
    secret: true,
    required: true,
    env_var: TOKEN_VARIABLE,
  },
  { key: "url", description: "MCP endpoint (blank: that of mcp_servers, else the hosted Vault)" },
  { key: "workspace_hash", description: "Workspace (blank: the global scope)" },
];

export const vaultShim: Shim = {
  name: "vault",
  // A getter, since only `install` needs the schemas.
  get registration() {
    return {
      provider: PROVIDER_NAME,
      tools: vault.tools.map(schemaOf),
      setup_fields: SETUP_FIELDS,
      lifecycle: LIFECYCLE_CAPABILITIES,
      token_variable: TOKEN_VARIABLE,
      mode_variable: MODE_VARIABLE,
      modes: MODES,
      overrides_variable: OVERRIDES_VARIABLE,
      reading_tools: READING_TOOLS,
    };
  },
  methods: METHODS,
  // Loaded late, since it needs the registration, which is made from every shim.
  planInstall: async (home) => await (await import("./install.ts")).planProvider(home),
  planUninstall: planProviderRemoval,
  installNotes,
  check: (settings, hermes) => Promise.resolve(checkProvider(settings, hermes)),
  close: closeVault,
};
