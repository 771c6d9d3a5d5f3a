import { basename, dirname, join } from "node:path";
import { UserError } from "./errors.ts";
import { readTextIfPresent } from "./files.ts";
import { isWithin, resolveUserPath, statIfPresent, userHome } from "./paths.ts";

export function defaultHermesRoot(): string {
  return join(userHome(), ".hermes");
}

export function isProfile(home: string): boolean {
  return basename(dirname(home)) === "profiles";
}

/** The directory that holds `home` and its sibling profiles. */
export function hermesRootOf(home: string): string {
  if (isWithin(home, defaultHermesRoot())) return defaultHermesRoot();
  return isProfile(home) ? dirname(dirname(home)) : home;
}

/**
 * The home that `hermes` itself would use: the named profile, else the one that HERMES_HOME points
 * at, else the active one, else the root.
 */
export function findHermesHome(profile?: string): string {
  const named = Deno.env.get("HERMES_HOME")?.trim();
  const home = named ? resolveUserPath(".", named) : defaultHermesRoot();
  if (profile === undefined && isProfile(home)) return home;

  const root = hermesRootOf(home);
  const name = profile ?? readTextIfPresent(join(root, "active_profile"))?.trim();
  if (!name || name === "default") return profile === undefined ? home : root;

  const directory = join(root, "profiles", name.toLowerCase());
  if (/^[\w-]+$/.test(name) && statIfPresent(directory)?.isDirectory) return directory;
  throw new UserError(
    `There is no Hermes profile ${JSON.stringify(name)} in ${root}. ` +
      "Pick one from `hermes profile list`.",
  );
}
