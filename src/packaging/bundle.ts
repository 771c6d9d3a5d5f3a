import { relative } from "node:path";
import { fileURLToPath } from "node:url";
import * as esbuild from "esbuild";

export const SOURCE = fileURLToPath(new URL("..", import.meta.url));

export interface PayloadFile {
  name: string;
  data: Uint8Array;
}

/** Bundles in memory. Paths, both in and out, are relative to `src/`. */
export async function bundle(options: esbuild.BuildOptions): Promise<PayloadFile[]> {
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
