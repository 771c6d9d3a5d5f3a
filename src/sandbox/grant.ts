/** Decides what a confined program may touch. `layers.ts` turns the decision into rules. */
import { relative } from "node:path";
import { messageOf, UserError } from "../core/errors.ts";
import { isWithin, realPath, resolveUserPath, statIfPresent } from "../core/paths.ts";
import { ProtectedPlaces } from "./protected_places.ts";
import { findReadOnlyPaths, MAX_ENTRIES } from "./read_only_paths.ts";
import type { SandboxSettings } from "./settings.ts";

/** All paths are absolute, with their symlinks resolved. */
export interface Grant {
  workdir: string;
  /** Where to write, when the working directory cannot be granted whole. */
  workspace?: string;
  read: string[];
  /** These can be read too. */
  write: string[];
  /** Exceptions within `write`. */
  readOnly: string[];
  /** Other names of granted paths: the ones that the user wrote. */
  aliases: Map<string, string>;
  hosts: string[];
  places: ProtectedPlaces;
  /** What the caller should know about this grant. */
  notes: string[];
}

/** What the operator has approved for one call, on top of the settings. */
export interface Approved {
  outsideWorkdir?: boolean;
  hosts?: string[];
}

export function makeGrant(cwd: string, settings: SandboxSettings, approved: Approved = {}): Grant {
  const workdir = realPath(cwd);
  if (!statIfPresent(workdir)?.isDirectory) {
    throw new UserError(
      `The working directory ${cwd} does not exist on the machine that runs Satchel. ` +
        "Change to one that does.",
    );
  }
  const places = new ProtectedPlaces(settings.hermesHome);
  const partsOf = (paths: string[]) => paths.flatMap((p) => places.grantablePartsOf(realPath(p)));
  const workspace = places.allowsWhole(workdir) ? undefined : openWorkspace(settings, places);
  const ownFolders = [workspace ?? workdir, ...partsOf(settings.allow_write)];
  const named = [cwd, ...settings.allow_read, ...settings.allow_write];

  const grant: Grant = {
    workdir,
    workspace,
    read: partsOf([...workspace ? [workdir] : [], ...settings.allow_read]),
    write: [...ownFolders, ...partsOf(approved.outsideWorkdir ? ["/"] : [])],
    readOnly: [],
    aliases: new Map(named.map((path) => [realPath(path), path])),
    hosts: [...new Set([...settings.allow_net, ...approved.hosts ?? []])],
    places,
    notes: [],
  };
  if (workspace) grant.notes.push(describeWorkspace(grant, approved));
  for (const folder of ownFolders) keepGitReadOnly(grant, folder);
  return grant;
}

export function canRead(grant: Grant, path: string): boolean {
  return [...grant.read, ...grant.write].some((granted) => isWithin(path, granted));
}

export function canWrite(grant: Grant, path: string): boolean {
  return grant.write.some((granted) => isWithin(path, granted));
}

/** The real path of `path`, for Satchel to use on a caller's behalf. Throws unless it is granted. */
export function resolveGranted(
  grant: Grant,
  path: string,
  access: "read" | "write",
  base = grant.workdir,
): string {
  const real = realPath(resolveUserPath(base, path));
  const isGranted = access === "read"
    ? canRead(grant, real)
    : canWrite(grant, real) && !real.split("/").includes(".git");
  if (isGranted) return real;
  throw new UserError(
    `Cannot ${access} ${real}. Use a folder in ${
      grant.workspace ?? grant.workdir
    }, outside .git, ` +
      `or have the operator add one to the setting allow_${access}.`,
  );
}

function openWorkspace(settings: SandboxSettings, places: ProtectedPlaces): string {
  const workspace = realPath(settings.workspace);
  const fix = "Work in a project folder, or point the setting `workspace` at another folder.";
  if (!places.allowsWhole(workspace)) {
    throw new UserError(`The workspace ${workspace} overlaps a protected place. ${fix}`);
  }
  try {
    Deno.mkdirSync(workspace, { recursive: true, mode: 0o700 });
  } catch (cause) {
    throw new UserError(`Cannot create the workspace: ${messageOf(cause)}. ${fix}`, { cause });
  }
  return workspace;
}

function describeWorkspace({ workdir, workspace, places }: Grant, approved: Approved): string {
  const state = places.covers(workdir)
    ? "is protected, so scripts cannot use it"
    : `holds a protected place, so its dot entries and links are hidden and ${
      approved.outsideWorkdir ? "no file can be added at its top" : "the rest is read-only"
    }`;
  return `${workdir} ${state}. Write files in ${workspace} (process.env.SATCHEL_WORKSPACE).`;
}

function keepGitReadOnly(grant: Grant, folder: string): void {
  const found = findReadOnlyPaths(folder, (path) => canWrite(grant, path));
  grant.readOnly.push(...found.paths);
  if (found.entriesWithGitLinks.length > 0) {
    const names = found.entriesWithGitLinks.slice(0, 5).map((path) => relative(folder, path));
    grant.notes.push(`Read-only because a symlink there can lead into .git: ${names.join(", ")}.`);
  }
  if (!found.complete) {
    grant.notes.push(`Only ${MAX_ENTRIES} entries of ${folder} were searched for links into .git.`);
  }
}
