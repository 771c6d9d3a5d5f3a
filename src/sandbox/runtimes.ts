/** The two programs that can run a script: the built-in Deno, and the operator's Node. */
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { UserError } from "../core/errors.ts";
import { hermesRootOf } from "../core/home.ts";
import { findProgram, isExecutable, realPath, resolveUserPath } from "../core/paths.ts";
import { programs } from "../core/programs.ts";
import type { Program } from "./confined_process.ts";
import type { Grant } from "./grant.ts";
import { IMPORT_MAP } from "./guest/node_test/import_map.ts";
import type { ScriptRequest } from "./guest/request.ts";
import { denoFlags } from "./layers.ts";
import { nearestPackageJson } from "./package_json.ts";
import type { SandboxSettings } from "./settings.ts";

/** Address space is set aside for this many Workers, when a script mentions them. */
const MAX_WORKERS = 8;

/** Leaves room outside the heap, so that V8 collects garbage before the limit is reached. */
const HEAP_SHARE = 0.75;

/** What builds of Node link to or load, beyond the libraries that Deno shares with them. */
const NODE_SYSTEM_FILES = [
  ...["/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/share/nodejs", "/nix/store"],
  ...["/etc/ssl/openssl.cnf", "/etc/ssl/certs", "/etc/crypto-policies", "/etc/pki/tls/openssl.cnf"],
];

export interface Script {
  main: string;
  cwd: string;
  inline: boolean;
  style?: ScriptRequest["style"];
  usesWorkers: boolean;
  /** Whether it asks Deno if it is the main module, which only a start of its own makes true. */
  asksIfMain: boolean;
}

export async function scriptProgram(
  script: Script,
  grant: Grant,
  settings: SandboxSettings,
): Promise<Program> {
  const { deno, asset } = await programs();
  const heapFlag = `--max-old-space-size=${Math.floor(settings.memory_mb * HEAP_SHARE)}`;
  const isolates = 1 + (script.usesWorkers ? MAX_WORKERS : 0);

  const guest = asset(settings.node_binary ? "guest-node.mjs" : "guest-deno.mjs");
  const ownFiles = [guest, ...enclosingManifests(grant, script.cwd)];
  const guestUrl = pathToFileURL(guest).href.replaceAll(",", "%2C");

  if (settings.node_binary) {
    const args = script.inline
      ? ["--experimental-vm-modules", "--no-warnings", guest]
      : [`--import=${guestUrl}`, script.main];
    const node = nodeProgram(configuredNode(settings), [heapFlag, ...args]);
    return { ...node, ownFiles: [...node.ownFiles, ...ownFiles], isolates };
  }
  const args = script.asksIfMain ? [`--preload=${guestUrl}`, script.main] : [guest];
  return {
    command: (
      site,
    ) => [
      deno,
      "run",
      ...denoFlags(grant, site),
      `--v8-flags=${heapFlag}`,
      `--import-map=${IMPORT_MAP}`,
      ...args,
    ],
    ownFiles,
    isolates,
    runsAnyScript: !script.asksIfMain,
  };
}

export function nodeProgram(node: string, args: string[]): Program {
  const binary = realPath(node);
  return {
    command: () => [binary, ...args],
    ownFiles: [...NODE_SYSTEM_FILES, join(dirname(binary), "../lib")],
    isolates: 1,
  };
}

/** The Node that the settings name, else the one on PATH, else the one that Hermes installed. */
export function findNode({ node_binary, hermesHome }: SandboxSettings): string | undefined {
  if (node_binary?.includes("/")) {
    const path = resolveUserPath(hermesHome, node_binary);
    return isExecutable(path) ? path : undefined;
  }
  return findProgram(node_binary || "node", [join(hermesRootOf(hermesHome), "node/bin")]);
}

function configuredNode(settings: SandboxSettings): string {
  const node = findNode(settings);
  if (node) return node;
  throw new UserError(
    `The setting node_binary names ${settings.node_binary}, which is not an executable file. ` +
      "Correct it in config.yaml, or remove it to use the built-in runtime.",
  );
}

/**
 * The nearest package.json at or above each granted path. It says whether a .js file is a module,
 * and both runtimes give up when they can see one that they cannot read.
 */
function enclosingManifests({ read, write, places }: Grant, cwd: string): string[] {
  const visited = new Set<string>();
  return [cwd, ...read, ...write]
    .flatMap((path) => nearestPackageJson(path, visited) ?? [])
    .filter((manifest) => realPath(manifest) === manifest && !places.covers(manifest));
}
