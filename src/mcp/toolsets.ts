/** Satchel's own tools as a source for the MCP server. A toolset is a feature. */
import { FEATURES, invoke, schemaOf } from "../app.ts";
import { UserError } from "../core/errors.ts";
import type { Feature } from "../core/feature.ts";
import type { Settings } from "../core/settings.ts";
import type { ToolSource } from "./server.ts";

export function toolsets(names: string[], settings: Settings): ToolSource {
  const tools = [...new Set(names)].map(findFeature)
    .filter((feature) => isConfigured(feature, settings))
    .flatMap((feature) => feature.tools);
  return {
    offers: (name) => tools.some((tool) => tool.name === name),
    list: () =>
      tools.map(schemaOf).map(({ parameters, ...tool }) => ({ ...tool, inputSchema: parameters })),
    async call(name, args, signal, approve) {
      const context = { cwd: Deno.cwd(), settings, signal, approve, longLived: true };
      const result = await invoke(name, args, context);
      const content = [{ type: "text", text: JSON.stringify(result) }];
      return { content, structuredContent: result, isError: Boolean(result.error) };
    },
  };
}

function findFeature(name: string): Feature {
  const feature = FEATURES.find((feature) => feature.name === name);
  if (feature) return feature;
  const known = FEATURES.map((feature) => feature.name).join(", ");
  throw new UserError(`There is no toolset ${JSON.stringify(name)}. The toolsets are ${known}.`);
}

function isConfigured({ name, requiredVariables = [] }: Feature, { env }: Settings): boolean {
  const missing = requiredVariables.filter((variable) => !env[variable]);
  if (missing.length > 0) console.error(`satchel: set ${missing.join(" and ")} to offer ${name}.`);
  return missing.length === 0;
}
