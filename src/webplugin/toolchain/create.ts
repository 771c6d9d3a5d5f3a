import { join } from "node:path";
import { UserError } from "../../core/errors.ts";
import { jsonText } from "../../core/files.ts";
import { listIfPresent } from "../../core/paths.ts";
import { programs } from "../../core/programs.ts";
import { type Report, report, type ToolContext } from "../../core/tool.ts";
import { resolveGranted } from "../../sandbox/mod.ts";
import type { Permission } from "../kit/plugin.ts";
import { grantOf, KIT_FOLDER, MANIFEST, writeGranted } from "./project.ts";

/** The permissions that each template's code uses, and its files with the assets that they copy. */
const TEMPLATES = {
  basic: {
    permissions: ["notifications", "storage", "events"],
    files: { "src/index.ts": "basic.index.ts", "tests/index.test.ts": "basic.test.ts" },
  },
  panel: {
    permissions: ["panel", "notifications", "storage", "theme"],
    files: {
      "src/index.ts": "panel.index.ts",
      "src/style.ts": "panel.style.ts",
      "tests/index.test.ts": "panel.test.ts",
    },
  },
};

export interface CreateOptions {
  name: string;
  id?: string;
  template?: keyof typeof TEMPLATES;
  outputDir?: string;
  description?: string;
  permissions?: Permission[];
  force?: boolean;
}

export async function createPlugin(options: CreateOptions, context: ToolContext): Promise<Report> {
  const { name, id = idFrom(name), description = "" } = options;
  const template = TEMPLATES[options.template ?? "basic"];
  const grant = grantOf(context);
  const folder = resolveGranted(
    grant,
    options.outputDir || join(grant.workspace ?? ".", id),
    "write",
  );
  if (!options.force && listIfPresent(folder).length > 0) {
    throw new UserError(
      `${folder} is not empty. Pick another folder, or set force to write over it.`,
    );
  }

  const permissions = [...new Set([...template.permissions, ...options.permissions ?? []])];
  const manifest = {
    manifestVersion: 1,
    id,
    name,
    version: "0.1.0",
    description,
    entry: "src/index.ts",
    permissions,
    ...permissions.includes("fetch") && { origins: [] },
  };
  const { asset } = await programs();
  const read = (name: string) => Deno.readTextFileSync(asset(name));
  const kit = listIfPresent(asset("kit")).map((entry) => entry.name).sort();
  const files = Object.entries({
    [MANIFEST]: jsonText(manifest),
    "package.json": jsonText({ private: true, type: "module" }),
    ".gitignore": "dist/\nnode_modules/\n*.hpkg\n",
  }).concat(
    Object.entries({ "README.md": "readme.md", ...template.files })
      .map(([path, source]) => [path, read(`templates/${source}.txt`)]),
    kit.map((name) => [`${KIT_FOLDER}/${name}`, read(`kit/${name}`)]),
  );
  writeGranted(grant, files.map(([path, text]) => [join(folder, path), text]));

  const summary = `Created ${folder}. Edit src/index.ts; ${KIT_FOLDER}/plugin.ts documents ctx.`;
  return report(true, summary, {
    dir: folder,
    id,
    permissions,
    files: files.map(([path]) => path),
  });
}

function idFrom(name: string): string {
  const words = name.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(/[a-z0-9]+/g);
  if (words) return words.join("-").slice(0, 64);
  throw new UserError(`No id can be made from the name "${name}". Pass an id, like my-panel.`);
}
