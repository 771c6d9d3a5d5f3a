/** The one module that knows which form of Satchel is running. */
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { cacheDirectory, publishInCache } from "./cache.ts";
import { UserError } from "./errors.ts";

/** Defined by the build. `payload` names the cache folder of the compiled form. */
declare const SATCHEL_BUILD: { form: "archive" } | { form: "compile"; payload: string };

const build = typeof SATCHEL_BUILD === "undefined" ? { form: "source" as const } : SATCHEL_BUILD;
const here = dirname(fileURLToPath(import.meta.url));

/** The unpacked programs and files that Satchel runs or hands out. */
export interface Programs {
  deno: string;
  esbuild: string;
  /** The path of a file that the build made or copied, such as `launcher.js`. */
  asset(name: string): string;
}

export interface Self {
  form: typeof build.form;
  executable: string;
  /** The arguments that start Satchel, `executable` first. */
  command: string[];
  cache: string;
}

export function self(): Self {
  if (build.form === "archive") {
    const named = Deno.env.get("SATCHEL_EXECUTABLE");
    if (!named) throw new UserError("Start Satchel by its executable, not from its cache.");
    const executable = resolve(named);
    return { form: build.form, executable, command: [executable], cache: dirname(here) };
  }
  const executable = Deno.execPath();
  const source = [
    "run",
    "-A",
    `--config=${join(here, "../../deno.json")}`,
    join(here, "../main.ts"),
  ];
  const command = build.form === "compile" ? [executable] : [executable, ...source];
  return { form: build.form, executable, command, cache: cacheDirectory() };
}

let located: Promise<Programs> | undefined;

export function programs(): Promise<Programs> {
  return located ??= locate();
}

async function locate(): Promise<Programs> {
  if (build.form === "archive") return unpackedIn(here);
  if (build.form === "compile") {
    const { parseTarGzip } = await import("nanotar");
    const read = async () => await parseTarGzip(await Deno.readFile(join(here, "payload.tar.gz")));
    return unpackedIn(await publishInCache(build.payload, read));
  }
  // A computed specifier keeps the bundler, which only the source form needs, out of the bundle.
  const payload: typeof import("../packaging/payload.ts") = await import(
    new URL("../packaging/payload.ts", import.meta.url).href
  );
  const assets = await payload.buildAssets();
  const directory = await publishInCache(payload.hashOf(assets), () => Promise.resolve(assets));
  return { ...unpackedIn(directory), ...payload.localBinaries() };
}

function unpackedIn(directory: string): Programs {
  return {
    deno: join(directory, "deno"),
    esbuild: join(directory, "esbuild"),
    asset: (name) => join(directory, "assets", name),
  };
}
