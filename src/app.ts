/** Puts the features together: one list of tools, and the one door that every call goes through. */
import * as z from "zod";
import { messageOf, UserError } from "./core/errors.ts";
import { type Check, failedCheck, type Feature } from "./core/feature.ts";
import { pluginSettings, type Settings } from "./core/settings.ts";
import { report, type Tool, type ToolContext, type ToolResult } from "./core/tool.ts";
import { isRecord, validate } from "./core/validate.ts";
import { mail } from "./mail/mod.ts";
import { sandbox } from "./sandbox/mod.ts";
import { vault } from "./vault/mod.ts";
import { webplugin } from "./webplugin/mod.ts";

export const FEATURES: Feature[] = [sandbox, webplugin, mail, vault];

export const TOOLS: Tool[] = FEATURES.flatMap((feature) => feature.tools);

/** Validates `args` and runs a tool. It never throws: every failure is a result with `error`. */
export async function invoke(
  name: string,
  args: unknown,
  context: ToolContext,
): Promise<ToolResult> {
  try {
    const tool = TOOLS.find((tool) => tool.name === name);
    if (!tool) {
      const names = TOOLS.map((tool) => tool.name).join(", ");
      throw new UserError(`There is no tool ${JSON.stringify(name)}. The tools are ${names}.`);
    }
    const input = validate(tool.input, args, `Mend the arguments of ${name}`);
    return await tool.handler(input, context);
  } catch (error) {
    const reason = messageOf(error);
    return report(false, error instanceof UserError ? reason : `${name} failed: ${reason}`, {});
  }
}

export interface ToolSchema {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
}

/** A tool as a model sees it. Its JSON Schema omits the keywords that some providers reject. */
export function schemaOf(tool: Tool): ToolSchema {
  const { $schema: _, ...parameters } = z.toJSONSchema(tool.input, {
    override({ jsonSchema }) {
      delete jsonSchema.propertyNames;
      delete jsonSchema.maxLength;
    },
  });
  return { name: tool.name, description: tool.description, parameters };
}

/** Tries every feature. One that throws fails its own check and stops no other. */
export async function checkFeatures(settings: Settings): Promise<Check[]> {
  const checks = await Promise.all(
    FEATURES.map((feature) =>
      feature.check(settings).catch((error) => [failedCheck(feature.name, error)])
    ),
  );
  return [...checkSettingNames(settings), ...checks.flat()];
}

function checkSettingNames(settings: Settings): Check[] {
  const own = pluginSettings(settings);
  const known = FEATURES.flatMap((feature) => feature.settingNames ?? []);
  const unknown = Object.keys(isRecord(own) ? own : {}).filter((key) => !known.includes(key));
  if (unknown.length === 0) return [];
  return [{
    name: "settings",
    status: "warn",
    detail: `config.yaml has settings that Satchel ignores: ${unknown.join(", ")}`,
    fix: `Correct or remove them. The settings are ${known.join(", ")}.`,
  }];
}
