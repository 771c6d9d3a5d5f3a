/** Runs a file as the main module, in a process that started before the file was chosen. */
import Module from "node:module";
import { pathToFileURL } from "node:url";

type Load = (request: string, parent: unknown, isMain: boolean) => unknown;

const loader = Module as unknown as { _load: Load; _cache: Record<string, unknown> };

/** `isCommonJs` skips Deno's analysis of the file, which takes longer than most scripts do. */
export async function runScriptFile(main: string, isCommonJs: boolean): Promise<void> {
  const load = loader._load;
  if (isCommonJs) return void load(main, null, true);

  // If Deno finds the file to be CommonJS after all, it comes through here, and is made main.
  loader._load = (request, parent, isMain) => {
    if (request !== main) return load(request, parent, isMain);
    loader._load = load;
    return load(main, null, true);
  };
  await import(pathToFileURL(main).href);
}

/** Runs a script of our own while waiting, so that the code that scripts need is compiled. */
export function rehearse(): void {
  const file = `${process.env.TMPDIR}/rehearsal.cjs`;
  Deno.writeTextFileSync(
    file,
    `require("path").join("a", "b");
    require("util").format(require("fs").readFileSync(__filename, "utf8").split(","), 1);
    process.stdout.write("");
    process.emit("rehearsal");`,
  );
  loader._load(file, null, false);
  delete loader._cache[file];
  Deno.removeSync(file);
}
