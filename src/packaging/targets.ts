/** The systems that Satchel is built for, and where their Deno and esbuild come from. */
import { join } from "node:path";
import { version as esbuildVersion } from "esbuild";
import { UserError } from "../core/errors.ts";
import type { PayloadFile } from "./bundle.ts";
import { localBinaries } from "./payload.ts";

/** Each target's name, as npm has it, and as `deno compile` has it. */
const TRIPLES = {
  "linux-x64": "x86_64-unknown-linux-gnu",
  "linux-arm64": "aarch64-unknown-linux-gnu",
  "darwin-x64": "x86_64-apple-darwin",
  "darwin-arm64": "aarch64-apple-darwin",
};

export interface Target {
  name: string;
  triple: string;
  /** Whether it is this machine, so that the result can be run. */
  isLocal: boolean;
}

/** The targets that `wanted` names: by either name, or `all`. */
export function findTargets(wanted: string): Target[] {
  const targets = Object.entries(TRIPLES)
    .map(([name, triple]) => ({ name, triple, isLocal: triple === Deno.build.target }))
    .filter(({ name, triple }) =>
      [name, triple, "all"].includes(wanted.replace("macos", "darwin"))
    );
  if (targets.length > 0) return targets;
  throw new UserError(`Unknown target "${wanted}". Use ${Object.keys(TRIPLES).join(", ")} or all.`);
}

export async function readBinaries({ name, isLocal }: Target): Promise<PayloadFile[]> {
  if (isLocal) return readAll(localBinaries());

  // Both projects publish their binaries for every system as npm packages.
  const [os, arch] = name.split("-");
  const imports = {
    deno: `npm:@deno/${name}${os === "linux" ? "-glibc" : ""}@${Deno.version.deno}`,
    esbuild: `npm:@esbuild/${name}@${esbuildVersion}`,
  };
  const cwd = await Deno.makeTempDir({ prefix: "satchel-target-" });
  try {
    await Deno.writeTextFile(
      join(cwd, "deno.json"),
      JSON.stringify({ nodeModulesDir: "auto", imports }),
    );
    const args = ["install", "--quiet", `--os=${os}`, `--arch=${arch}`];
    const { success } = await new Deno.Command(Deno.execPath(), { args, cwd }).spawn().status;
    if (!success) throw new UserError(`Could not download Deno and esbuild for ${name}.`);
    const folderOf = (specifier: string) =>
      join(cwd, "node_modules", /@.*(?=@)/.exec(specifier)![0]);
    return readAll({
      deno: join(folderOf(imports.deno), "deno"),
      esbuild: join(folderOf(imports.esbuild), "bin/esbuild"),
    });
  } finally {
    await Deno.remove(cwd, { recursive: true });
  }
}

function readAll(paths: Record<string, string>): PayloadFile[] {
  return Object.entries(paths).map(([name, path]) => ({ name, data: Deno.readFileSync(path) }));
}
