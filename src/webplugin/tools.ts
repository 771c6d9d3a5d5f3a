/** The five tools. Each loads its part of the toolchain only when it is called. */
import * as z from "zod";
import { defineTool, type Tool, type ToolContext } from "../core/tool.ts";
import { pathSchema } from "../core/validate.ts";
import { idSchema, lineSchema, permissionSchema } from "./manifest.ts";

const dir = pathSchema.optional().describe("The plugin's folder. Default: the working directory.");
const outDir = (fallback: string) =>
  pathSchema.optional().describe(`Where to write, relative to dir. Default: ${fallback}.`);

async function open(dir: string | undefined, context: ToolContext) {
  return (await import("./toolchain/project.ts")).openProject(dir, context);
}

export const PLUGIN_TOOLS: Tool[] = [
  defineTool({
    name: "create_plugin",
    description:
      "Create a web-UI plugin for the Hermes dashboard, with typed code and passing tests. " +
      "Then edit src/index.ts, and use test_plugin and pack_plugin.",
    input: z.strictObject({
      name: lineSchema(80).min(1).describe("The name that people see."),
      id: idSchema.optional().describe("Default: made from the name."),
      template: z.enum(["basic", "panel"]).optional()
        .describe("panel draws a user interface; basic, the default, has none."),
      outputDir: pathSchema.optional().describe("The new plugin's folder. Default: ./<id>."),
      description: lineSchema(500).optional(),
      permissions: z.array(permissionSchema).optional().describe("Added to the template's own."),
      force: z.boolean().optional().describe("Write into a folder that is not empty."),
    }),
    handler: async (args, context) =>
      (await import("./toolchain/create.ts")).createPlugin(args, context),
  }),
  defineTool({
    name: "validate_plugin",
    description: "Check a web-UI plugin's manifest, entry and code. Every problem is reported, " +
      "with its file and line.",
    input: z.strictObject({ dir }),
    handler: async (args, context) =>
      (await import("./toolchain/validate.ts")).validatePlugin(await open(args.dir, context)),
  }),
  defineTool({
    name: "build_plugin",
    description: "Bundle a web-UI plugin into dist/<id>.js and dist/plugin.json. It may use " +
      "TypeScript and the npm packages in its own node_modules.",
    input: z.strictObject({ dir, outDir: outDir("dist"), minify: z.boolean().optional() }),
    handler: async (args, context) =>
      (await import("./toolchain/build.ts")).buildPlugin(await open(args.dir, context), args),
  }),
  defineTool({
    name: "test_plugin",
    description: "Run a web-UI plugin's tests. The result has the exit code, the counts and the " +
      "end of the output.",
    input: z.strictObject({
      dir,
      runner: z.enum(["auto", "vitest", "node"]).optional()
        .describe("node runs node:test files and needs nothing installed. Default: auto."),
    }),
    handler: async (args, context) =>
      (await import("./toolchain/run_tests.ts")).testPlugin(await open(args.dir, context), args),
  }),
  defineTool({
    name: "pack_plugin",
    description: "Pack a web-UI plugin into <id>-<version>.hpkg, building it first if needed. " +
      "The user opens it with `satchel plugin preview FILE` or `satchel plugin install FILE`.",
    input: z.strictObject({ dir, outDir: outDir("dir itself") }),
    handler: async (args, context) =>
      (await import("./toolchain/build.ts")).packPlugin(await open(args.dir, context), args),
  }),
];
