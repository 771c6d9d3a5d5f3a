/** deno task build [--format compile|archive] [--target NAME|all]... [--install [--bin DIR]] */
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { sha256 } from "./src/core/digest.ts";
import { messageOf, UserError } from "./src/core/errors.ts";
import { removeIfPresent, writeAtomically } from "./src/core/files.ts";
import { userHome } from "./src/core/paths.ts";
import { buildHostLibrary } from "./src/packaging/assets.ts";
import { writeArchive, writeCompiled } from "./src/packaging/forms.ts";
import { prove } from "./src/packaging/prove.ts";
import { findTargets, type Target } from "./src/packaging/targets.ts";

const DIST = join(import.meta.dirname!, "dist");
const FORMS = { compile: writeCompiled, archive: writeArchive };

/** Writes `dist/<name>` and its checksum. A file for this machine must first be seen to work. */
async function build(name: string, target: Target, format: string): Promise<void> {
  if (format !== "compile" && format !== "archive") {
    throw new UserError(`Unknown format "${format}". Use compile or archive.`);
  }
  const output = join(DIST, name);
  const draft = `${output}-draft-${Deno.pid}`;
  await Deno.mkdir(DIST, { recursive: true });
  try {
    await FORMS[format](draft, target);
    if (target.isLocal) await prove(draft);
    await Deno.rename(draft, output);
  } finally {
    removeIfPresent(draft);
  }
  const bytes = await Deno.readFile(output);
  writeAtomically(
    `${output}.sha256`,
    `${sha256(bytes)}  ${name}\n`,
  );
  const caveat = target.isLocal ? "" : ", not run: it is for another system";
  console.log(`Built dist/${name} (${format} form, ${Math.round(bytes.length / 1e6)} MB${caveat})`);
}

async function buildBestForm(name: string, target: Target): Promise<void> {
  try {
    await build(name, target, "compile");
  } catch (error) {
    console.error(`Making the archive form instead, because ${messageOf(error)}`);
    await build(name, target, "archive");
  }
}

/** Copies dist/satchel to `chosen`, else to the usual folder for this user's programs. */
function install(chosen: string | undefined): void {
  const path = (Deno.env.get("PATH") ?? "").split(":");
  const usual = [join(userHome(), ".local/bin"), join(userHome(), "bin")];
  if (Deno.uid() === 0) usual.push("/usr/local/bin");
  const directory = chosen
    ? resolve(Deno.env.get("INIT_CWD") ?? ".", chosen)
    : usual.find((candidate) => path.includes(candidate)) ?? usual[0]!;
  writeAtomically(join(directory, "satchel"), Deno.readFileSync(join(DIST, "satchel")), 0o755);
  console.log(`Installed ${join(directory, "satchel")}`);
  if (!path.includes(directory)) {
    console.log(`Add it to PATH in your shell's profile: export PATH="${directory}:$PATH"`);
  }
}

try {
  const { values: flags } = parseArgs({
    options: {
      format: { type: "string" },
      target: { type: "string", multiple: true },
      install: { type: "boolean" },
      bin: { type: "string" },
    },
  });
  if (flags.install && flags.target) {
    throw new UserError("Install builds for this machine; drop --target.");
  }
  for (const target of (flags.target ?? [Deno.build.target]).flatMap(findTargets)) {
    const name = flags.target ? `satchel-${target.name}` : "satchel";
    await (flags.format ? build(name, target, flags.format) : buildBestForm(name, target));
  }
  for (const { name, data } of await buildHostLibrary()) writeAtomically(join(DIST, name), data);
  if (flags.install) install(flags.bin);
} catch (error) {
  console.error(`Build failed: ${messageOf(error)}`);
  Deno.exitCode = 1;
}
