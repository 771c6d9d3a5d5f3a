import { basename, dirname, join, relative } from "node:path";
import { defaultHermesRoot, hermesRootOf } from "../core/home.ts";
import { isWithin, listIfPresent, realPath, userHome } from "../core/paths.ts";
import { self } from "../core/programs.ts";

/** The folders in a Hermes root that Hermes, or Satchel, sets aside for the agent's work. */
const WORK_FOLDER =
  /^((profiles\/[^/]+\/)?(satchel-)?workspace|kanban\/(boards\/[^/]+\/)?workspaces)(\/|$)/;

/** Windows on other processes and on raw devices, which are nobody's ordinary files. */
const KERNEL_FOLDERS = ["/proc", "/sys", "/dev"];

/** Each child costs a flag, and the flags of one process are limited. */
const MAX_CHILDREN = 2000;

/** The places that no grant contains, whatever was approved. */
export class ProtectedPlaces {
  readonly #home = realPath(userHome());
  readonly #hermesRoots: string[];
  /** Protected with all that they hold. The home is protected only as a whole. */
  readonly #sealed: string[];

  constructor(hermesHome: string) {
    const { cache, executable } = self();
    // People keep these as links into a repository of dotfiles.
    const linked = [".env", "config.yaml", "plugins"].map((name) => join(hermesHome, name));
    const roots = [hermesRootOf(hermesHome), hermesHome, defaultHermesRoot()];
    this.#hermesRoots = [...new Set(roots)].flatMap(linkAndTarget);
    this.#sealed = [cache, executable, ...linked].flatMap(linkAndTarget);
  }

  /** Whether `path` is off limits even to read. */
  covers(path: string): boolean {
    return this.#sealed.some((place) => isWithin(path, place)) ||
      this.#hermesRoots.some((root) =>
        isWithin(path, root) && !WORK_FOLDER.test(relative(root, path))
      );
  }

  /** Whether all of `path` may be granted. */
  allowsWhole(path: string): boolean {
    const places = [this.#home, ...this.#hermesRoots, ...this.#sealed];
    return !this.covers(path) && !places.some((place) => isWithin(place, path));
  }

  /** `path` itself where that is allowed, else its ordinary children: no dot entry, no symlink. */
  grantablePartsOf(path: string): string[] {
    if (this.allowsWhole(path)) return [path];
    if (this.covers(path)) return [];
    return listIfPresent(path)
      .filter((entry) => !entry.name.startsWith(".") && (entry.isFile || entry.isDirectory))
      .sort((a, b) => Number(b.isDirectory) - Number(a.isDirectory) || (a.name < b.name ? -1 : 1))
      .slice(0, MAX_CHILDREN)
      .map((entry) => join(path, entry.name))
      .filter((child) => !KERNEL_FOLDERS.includes(child))
      .flatMap((child) => this.grantablePartsOf(child));
  }
}

/** Replacing a link is as good as replacing its target. */
function linkAndTarget(path: string): string[] {
  const target = realPath(path);
  return target === path ? [path] : [join(realPath(dirname(path)), basename(path)), target];
}
