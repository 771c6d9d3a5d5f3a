/** Declares what the bridge registers, so that Hermes can load it without starting a backend. */
import { FEATURES, schemaOf } from "../app.ts";
import { self } from "../core/programs.ts";
import { VERSION } from "../core/version.ts";
import { SHIMS } from "./shims.ts";

export const PLUGIN_NAME = "satchel";

/** The version of the wire format between bridge and backend. */
export const PROTOCOL = 1;

/** All of Hermes's environment that the backend gets. */
const PASSED_VARIABLES = [
  ...["PATH", "HOME", "TMPDIR", "LANG", "TZ"],
  ...["XDG_CACHE_HOME", "SATCHEL_CACHE_DIR"],
  ...["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"],
  ...["SSL_CERT_FILE", "SSL_CERT_DIR"],
];

const OFFERED = FEATURES.filter((feature) => feature.toolset !== null);

/** Read by `bridge/registration.py`. */
export function registration(): object {
  return {
    protocol: PROTOCOL,
    command: self().command,
    passed_variables: PASSED_VARIABLES,
    config_paths: [
      ["plugins", "entries", PLUGIN_NAME],
      ...FEATURES.flatMap((feature) => feature.configPaths ?? []),
    ],
    variables: FEATURES.flatMap((feature) => feature.variables ?? []),
    shims: Object.fromEntries(SHIMS.map((shim) => [shim.name, shim.registration])),
    tools: OFFERED.flatMap((feature) =>
      feature.tools.map((tool) => ({
        toolset: feature.toolset ?? `satchel_${feature.name}`,
        required_variables: feature.requiredVariables ?? [],
        schema: schemaOf(tool),
      }))
    ),
  };
}

/** The content of `plugin.yaml`. */
export function manifest(): object {
  return {
    name: PLUGIN_NAME,
    version: VERSION,
    description:
      "A JavaScript sandbox, web-UI plugins, AgentLair mail, Tiny rooms and action receipts",
    // Without it, Hermes guesses the kind from the text of __init__.py.
    kind: "standalone",
    requires_hermes: ">=0.19",
    provides_tools: OFFERED.flatMap((feature) => feature.tools.map((tool) => tool.name)),
  };
}
