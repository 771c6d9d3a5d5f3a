/** Builds dist/satchel. Usage: deno task build [--format compile|archive] [--install [--bin DIR]] */
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { messageOf, UserError } from "./src/core/errors.ts";
import { removeIfPresent, writeAtomically } from "./src/core/files.ts";
import { userHome } from "./src/core/paths.ts";
import { buildHostLibrary } from "./src/packaging/assets.ts";
import { writeArchive, writeCompiled } from "./src/packaging/forms.ts";
import { prove } from "./src/packaging/prove.ts";

const DIST = join(import.meta.dirname!, "dist");
const OUTPUT = join(DIST, "satchel");
const FORMS = { compile: writeCompiled, archive: writeArchive };

/** Replaces the output only with a file that has been seen to work. */
async function build(format: string): Promise<void> {
  if (format !== "compile" && format !== "archive") {
    throw new UserError(`Unknown format "${format}". Use compile or archive.`);
  }
  const draft = `${OUTPUT}-draft-${Deno.pid}`;
  await Deno.mkdir(DIST, { recursive: true });
  try {
    await FORMS[format](draft);
    await prove(draft);
    await Deno.rename(draft, OUTPUT);
  } finally {
    removeIfPresent(draft);
  }
  const megabytes = Math.round((await Deno.stat(OUTPUT)).size / 1e6);
  console.log(`Built dist/satchel (${format} form, ${megabytes} MB)`);
}

async function buildBestForm(): Promise<void> {
  try {
    await build("compile");
  } catch (error) {
    console.error(`Making the archive form instead, because ${messageOf(error)}`);
    await build("archive");
  }
}

/** Copies the output to `chosen`, else to the usual folder for this user's programs. */
function install(chosen: string | undefined): void {
  const path = (Deno.env.get("PATH") ?? "").split(":");
  const usual = [join(userHome(), ".local/bin"), join(userHome(), "bin")];
  if (Deno.uid() === 0) usual.push("/usr/local/bin");
  const directory = chosen
    ? resolve(Deno.env.get("INIT_CWD") ?? ".", chosen)
    : usual.find((candidate) => path.includes(candidate)) ?? usual[0]!;
  writeAtomically(join(directory, "satchel"), Deno.readFileSync(OUTPUT), 0o755);
  console.log(`Installed ${join(directory, "satchel")}`);
  if (!path.includes(directory)) {
    console.log(`Add it to PATH in your shell's profile: export PATH="${directory}:$PATH"`);
  }
}

try {
  const { values } = parseArgs({
    options: { format: { type: "string" }, install: { type: "boolean" }, bin: { type: "string" } },
  });
  await (values.format === undefined ? buildBestForm() : build(values.format));
  for (const { name, data } of await buildHostLibrary()) writeAtomically(join(DIST, name), data);
  if (values.install) install(values.bin);
} catch (error) {
  console.error(`Build failed: ${messageOf(error)}`);
  Deno.exitCode = 1;
}
