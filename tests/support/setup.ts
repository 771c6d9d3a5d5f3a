/** What `deno task test` and `deno task check` need, made on first use. */
import { join } from "node:path";
import { readTextIfPresent, removeIfPresent } from "../../src/core/files.ts";
import { findProgram, statIfPresent } from "../../src/core/paths.ts";

export const ROOT = join(import.meta.dirname!, "../..");
export const VENV = join(ROOT, ".venv");
/** A node_modules folder as a plugin's author would have it. */
export const VITEST = join(VENV, "vitest-3.2.4/node_modules");

export async function succeeds(command: string[], env = {}): Promise<boolean> {
  const child = new Deno.Command(command[0], { args: command.slice(1), cwd: ROOT, env }).spawn();
  return (await child.status).success;
}

/** Makes .venv with real Hermes and the Python checkers. False when there is no fitting Python. */
export async function prepareVenv(): Promise<boolean> {
  const requirements = join(ROOT, "tests/requirements.txt");
  const stamp = join(VENV, "installed-requirements.txt");
  const wanted = `# ${VENV}\n${Deno.readTextFileSync(requirements)}`;
  if (readTextIfPresent(stamp) === wanted) return true;

  const fits = "import sys, ensurepip; sys.exit(not (3, 11) <= sys.version_info < (3, 14))";
  const python = ["python3", "python3.13", "python3.12", "python3.11"]
    .map((name) => findProgram(name))
    .find((path) => path && new Deno.Command(path, { args: ["-c", fits] }).outputSync().success);
  if (!python) {
    console.error("MISSING: Python 3.11 to 3.13 with its venv module, which Hermes needs.");
    return false;
  }
  console.error("Installing Hermes into .venv ...");
  removeIfPresent(VENV);
  const installed = await succeeds([python, "-m", "venv", VENV]) &&
    await succeeds([join(VENV, "bin/pip"), "install", "--quiet", "-r", requirements]);
  if (!installed) throw new Error("Could not install Hermes into .venv. See the messages above.");
  Deno.writeTextFileSync(stamp, wanted);
  return true;
}

export async function prepareVitest(): Promise<void> {
  if (statIfPresent(join(VITEST, ".package-lock.json")) || !findProgram("npm")) return;
  const flags = ["--silent", "--ignore-scripts", `--prefix=${join(VITEST, "..")}`];
  if (!await succeeds(["npm", "install", ...flags, "vitest@3.2.4", "vite@7.1.12"])) {
    throw new Error("Could not install vitest.");
  }
}

/** Builds, then runs Deno with a copy of the executable for `machine.ts` to find. */
export async function denoWithBuild(args: string[]): Promise<number> {
  const deno = Deno.execPath();
  const given = Deno.env.get("SATCHEL_TEST_EXECUTABLE");
  if (!given && !await succeeds([deno, "run", "-A", "build.ts", "--format=archive"])) return 1;

  // A copy outside the checkout proves that the file needs nothing from it.
  const folder = Deno.makeTempDirSync({ prefix: "satchel-tests-" });
  try {
    Deno.chmodSync(folder, 0o755);
    Deno.copyFileSync(given ?? join(ROOT, "dist/satchel"), join(folder, "satchel"));
    return await succeeds([deno, ...args], { SATCHEL_TEST_FOLDER: folder }) ? 0 : 1;
  } finally {
    Deno.removeSync(folder, { recursive: true });
  }
}
