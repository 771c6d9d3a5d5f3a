/** Gathers the files that the executable carries. */
import { createHash } from "node:crypto";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { fileURLToPath } from "node:url";
import * as esbuild from "esbuild";

const SOURCE = fileURLToPath(new URL("..", import.meta.url));

export interface PayloadFile {
  name: string;
  data: Uint8Array;
}

/** Programs that run in a process of their own, by asset name. */
const BUNDLED_ASSETS = {
  "launcher.js": "sandbox/launcher/main.ts",
  "guest-deno.mjs": "sandbox/guest/deno.ts",
  "guest-node.mjs": "sandbox/guest/node.ts",
};

/** Folders whose files are copied as they are, by asset name. */
const COPIED_ASSETS = { bridge: "hermes/bridge" };

export async function buildAssets(): Promise<PayloadFile[]> {
  const bundled = await Promise.all(
    Object.entries(BUNDLED_ASSETS).map(([name, entry]) =>
      bundle({ entryPoints: [entry], outfile: `assets/${name}` })
    ),
  );
  const copied = Object.entries(COPIED_ASSETS).flatMap(([name, folder]) =>
    [...Deno.readDirSync(join(SOURCE, folder))].filter((entry) => entry.isFile).map((entry) => ({
      name: `assets/${name}/${entry.name}`,
      data: Deno.readFileSync(join(SOURCE, folder, entry.name)),
    }))
  );
  return [...bundled.flat(), ...copied].sort((a, b) => a.name < b.name ? -1 : 1);
}

/** Bundles Satchel itself into `main.js` and chunks, so that a command loads only what it uses. */
export function buildProgram(build: object): Promise<PayloadFile[]> {
  return bundle({
    entryPoints: ["main.ts"],
    outdir: ".",
    splitting: true,
    // CommonJS packages call `require` for Node's own modules.
    banner: { js: "const require = (name) => process.getBuiltinModule(name);" },
    define: { SATCHEL_BUILD: JSON.stringify(build) },
  });
}

async function bundle(options: esbuild.BuildOptions): Promise<PayloadFile[]> {
  const { outputFiles } = await esbuild.build({
    absWorkingDir: SOURCE,
    bundle: true,
    format: "esm",
    platform: "node",
    mainFields: ["module", "main"],
    target: "es2023",
    minifySyntax: true,
    minifyWhitespace: true,
    ...options,
    write: false,
  });
  return outputFiles.map(({ path, contents }) => ({
    name: relative(SOURCE, path),
    data: contents,
  }));
}

/** The Deno that is running, and the binary of the installed esbuild package. */
export function localBinaries(): { deno: string; esbuild: string } {
  const esbuildPackage = createRequire(import.meta.url).resolve("esbuild");
  const binary = `@esbuild/${process.platform}-${process.arch}/bin/esbuild`;
  return { deno: Deno.execPath(), esbuild: createRequire(esbuildPackage).resolve(binary) };
}

export function readBinaries(): PayloadFile[] {
  return Object.entries(localBinaries()).map(([name, path]) => ({
    name,
    data: Deno.readFileSync(path),
  }));
}

export function hashOf(files: PayloadFile[]): string {
  const hash = createHash("sha256");
  for (const { name, data } of files) hash.update(`${name}\0${data.length}\0`).update(data);
  return hash.digest("hex").slice(0, 20);
}
