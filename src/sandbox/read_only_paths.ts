/**
 * Finds what must stay read-only inside a writable folder. Landlock cannot take a right away
 * beneath a folder that has it, and Deno judges a path by its name, not by where it leads. So the
 * links that could lead into `.git` have to be found, and refused by name.
 */
import { basename, dirname, join, relative, resolve } from "node:path";
import { isWithin, listIfPresent, realPath, statIfPresent } from "../core/paths.ts";

/** The search is breadth first, and stops after this many entries. */
export const MAX_ENTRIES = 50_000;
const MAX_NAMED_PATHS = 500;
const MAX_REMEMBERED_FOLDERS = 50_000;
/** A folder changed this recently could change again without a new timestamp. */
const SETTLE_MS = 2000;

interface Listing {
  stamp: string;
  size: number;
  folders: string[];
  links: { path: string; target: string }[];
  repository: boolean;
}

export interface ReadOnlyPaths {
  paths: string[];
  /** The top-level entries among `paths` that are there because of a link in them. */
  entriesWithGitLinks: string[];
  complete: boolean;
}

const remembered = new Map<string, Listing>();

/** `isWritable` tells whether the grant lets a script write to a resolved path. */
export function findReadOnlyPaths(
  root: string,
  isWritable: (path: string) => boolean,
): ReadOnlyPaths {
  const git = join(root, ".git");
  const isRepository = statIfPresent(git) !== undefined;
  const entriesWithGitLinks = new Set<string>();
  const others: string[] = [];
  const queue = [root];
  let entries = 0;

  for (const folder of queue) {
    if (entries > MAX_ENTRIES) break;
    const listing = list(folder);
    entries += listing.size;
    if (holdsMoreToSearch(relative(root, folder))) queue.push(...listing.folders);
    if (listing.repository && folder !== root) others.push(join(folder, ".git"));
    for (const { path, target } of listing.links) {
      const destination = realPath(resolve(dirname(path), target));
      if (isRepository && mayLeadTo(git, { target, destination })) {
        // Naming the link alone is not enough: a script could rename the folder that holds it.
        entriesWithGitLinks.add(join(root, relative(root, path).split("/")[0]!));
      } else if (!isWritable(destination)) {
        // The kernel refuses writes through this link, but not chmod.
        others.push(path);
      }
    }
  }
  return {
    paths: [git, realPath(git), ...entriesWithGitLinks, ...others.slice(0, MAX_NAMED_PATHS)],
    entriesWithGitLinks: [...entriesWithGitLinks],
    complete: entries <= MAX_ENTRIES,
  };
}

/** Whether a link reaches `git` from where it is, or could from where a script might move it. */
function mayLeadTo(git: string, link: { target: string; destination: string }): boolean {
  const { target, destination } = link;
  if (isWithin(destination, realPath(git)) || isWithin(git, destination)) return true;
  if (target.startsWith("/")) return false;
  const last = basename(target);
  return target.split("/").includes(".git") || last === "." || last === ".." ||
    (target.includes("../") && git.split("/").includes(last));
}

/** Package managers put their links at the top of node_modules, and the rest of it is huge. */
function holdsMoreToSearch(folder: string): boolean {
  return !/(^|\/)node_modules\/[^/]+$/.test(folder);
}

function list(folder: string): Listing {
  const info = statIfPresent(folder);
  const changed = info?.ctime?.getTime() ?? Date.now();
  const stamp = `${info?.ino}:${changed}`;
  const known = remembered.get(folder);
  if (known?.stamp === stamp) return known;

  const entries = info?.isDirectory ? listIfPresent(folder) : [];
  const listing: Listing = {
    stamp,
    size: entries.length,
    folders: [],
    links: [],
    repository: false,
  };
  for (const { name, isDirectory, isSymlink } of entries) {
    if (name === ".git") listing.repository = true;
    else if (isDirectory) listing.folders.push(join(folder, name));
    else if (isSymlink) listing.links.push(...readLink(join(folder, name)));
  }
  if (remembered.size >= MAX_REMEMBERED_FOLDERS) remembered.clear();
  if (Date.now() - changed > SETTLE_MS) remembered.set(folder, listing);
  return listing;
}

function readLink(path: string): Listing["links"] {
  try {
    return [{ path, target: Deno.readLinkSync(path) }];
  } catch {
    return [];
  }
}
