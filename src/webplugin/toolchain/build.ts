import { join } from "node:path";
import { sha256 } from "../../core/digest.ts";
import { UserError } from "../../core/errors.ts";
import { valueAt } from "../../core/settings.ts";
import type { Report } from "../../core/tool.ts";
import { parseJson } from "../../core/validate.ts";
import { resolveGranted } from "../../sandbox/mod.ts";
import { distFiles, type Guest, writePackage } from "../package.ts";
import { bundleProject } from "./bundle.ts";
import { MANIFEST, type Project, readProjectFile, writeGranted } from "./project.ts";
import { reportProblems } from "./validate.ts";

export async function buildPlugin(
  project: Project,
  { outDir, minify }: { outDir?: string; minify?: boolean },
): Promise<Report> {
  const output = outputFolder(project, outDir || "dist");
  const { guest, ...problems } = await bundleProject(project, minify);
  if (!guest) return reportProblems("The build failed.", problems);

  writeDist(project, output, guest);
  const bundle = join(output, `${guest.manifest.id}.js`);
  const bytes = Buffer.byteLength(guest.code);
  const details = { bundle, manifest: join(output, MANIFEST), bytes };
  return reportProblems(`Built ${bundle} (${bytes} bytes).`, problems, details);
}

export async function packPlugin(
  project: Project,
  { outDir }: { outDir?: string },
): Promise<Report> {
  const output = outputFolder(project, outDir || ".");
  // Building again and comparing is the one test of staleness that no clock or copy can fool.
  const lastBuild = parseJson(readIfPossible(project, `dist/${MANIFEST}`) ?? "");
  const { guest, ...problems } = await bundleProject(
    project,
    valueAt(lastBuild, "minify") === true || undefined,
  );
  if (!guest) return reportProblems("Nothing was packed, since the build failed.", problems);
  const built = distFiles(guest).some(([name, text]) =>
    readIfPossible(project, `dist/${name}`) !== text
  );
  if (built) writeDist(project, outputFolder(project, "dist"), guest);

  const { id, version } = guest.manifest;
  const file = join(output, `${id}-${version}.hpkg`);
  const bytes = await writePackage(guest);
  writeGranted(project.grant, [[file, bytes]]);
  const lead = `Packed ${file}. \`satchel plugin install\` adds it to the Hermes dashboard.`;
  return reportProblems(lead, problems, {
    file,
    bytes: bytes.length,
    sha256: sha256(bytes),
    built,
  });
}

function outputFolder({ grant, folder }: Project, path: string): string {
  return resolveGranted(grant, path, "write", folder);
}

function writeDist(project: Project, output: string, guest: Guest): void {
  const files = distFiles(guest).map((
    [name, text],
  ): [string, string] => [join(output, name), text]);
  const sources = [MANIFEST, guest.manifest.entry].map((name) => join(project.folder, name));
  const clash = files.find(([path]) => sources.includes(path));
  if (clash) {
    throw new UserError(`The build would overwrite ${clash[0]}. Use another outDir or entry.`);
  }
  writeGranted(project.grant, files);
}

function readIfPossible(project: Project, name: string): string | undefined {
  try {
    return readProjectFile(project, name);
  } catch {
    return undefined;
  }
}
