/** Gathers the files that the executable carries. */
import { createHash } from "node:crypto";
import { createRequire } from "node:module";
import { bundle, type PayloadFile } from "./bundle.ts";

export { buildAssets } from "./assets.ts";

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

/** The Deno that is running, and the binary of the installed esbuild package. */
export function localBinaries(): { deno: string; esbuild: string } {
  const esbuildPackage = createRequire(import.meta.url).resolve("esbuild");
  const binary = `@esbuild/${process.platform}-${process.arch}/bin/esbuild`;
  return { deno: Deno.execPath(), esbuild: createRequire(esbuildPackage).resolve(binary) };
}

export function hashOf(files: PayloadFile[]): string {
  const hash = createHash("sha256");
  for (const { name, data } of files) hash.update(`${name}\0${data.length}\0`).update(data);
  return hash.digest("hex").slice(0, 20);
}
