/** Turns one grant into the two layers that enforce it: Deno's flags and the kernel's rules. */
import { dirname, join, relative } from "node:path";
import { isWithin } from "../core/paths.ts";
import type { Grant } from "./grant.ts";
import { portsOf } from "./hosts.ts";
import { type Kernel, systemLibraries } from "./kernel.ts";
import type { LaunchPlan } from "./launcher/plan.ts";

/** Deno reads these after start-up. A proxy, for one, would carry requests to an ungranted host. */
const STEERING_VARIABLES = [
  ...["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"],
  ...["SSLKEYLOGFILE", "DENO_*"],
];

export function steersRuntime(name: string): boolean {
  return STEERING_VARIABLES.includes(name) || name.startsWith("DENO_");
}

const FIXED_FLAGS = [
  "--no-prompt",
  // A deno.json could remap imports, and would turn a missing script into a shell task.
  "--no-config",
  "--no-lock",
  // The cache would be written for each run and never read.
  "--no-code-cache",
  "--no-remote",
  "--cached-only",
  "--deny-import",
  "--node-modules-dir=manual",
  // `fs.existsSync` and package look-ups then answer "not found" instead of throwing.
  "--ignore-read",
  "--deny-run",
  "--deny-ffi",
  "--allow-env",
  `--ignore-env=${STEERING_VARIABLES.join(",")}`,
  "--allow-sys=homedir,cpus,osRelease,osUptime,loadavg,systemMemoryInfo,uid,gid,statfs",
  "--unstable-detect-cjs",
  "--unstable-sloppy-imports",
];

const SYSTEM_FILES = [
  ...["/etc/ld.so.cache", "/dev/urandom", "/etc/localtime", "/usr/share/zoneinfo"],
  ...["/proc/self/maps", "/proc/self/statm", "/proc/self/stat"],
  ...["/proc/cpuinfo", "/proc/stat", "/proc/meminfo"],
];
const RESOLVER_FILES = ["hosts", "host.conf", "resolv.conf", "nsswitch.conf", "gai.conf"]
  .map((name) => `/etc/${name}`);

/** Where a program starts, and the private folder that lasts as long as it does. */
export interface Site {
  cwd: string;
  home: string;
  kernel: Kernel;
}

export function denoFlags(grant: Grant, { cwd, home, kernel }: Site): string[] {
  // Deno splits a flag's value at commas and has no escape. A relative name avoids those in `cwd`.
  const spell = (path: string) => path.includes(",") ? relative(cwd, path) || "." : path;
  const spellable = (path: string): string =>
    spell(path).includes(",") ? spellable(dirname(path)) : path;
  // A name that is left needs its parent's instead, which only the kernel layer can narrow again.
  const widened = (paths: string[], isSafe: (parent: string) => boolean) =>
    paths.flatMap((path) => {
      const named = spellable(path);
      return named === path || (kernel.landlockAbi > 0 && isSafe(named)) ? [named] : [];
    });
  const flags = (flag: string, paths: string[]) =>
    [...new Set(paths)].map((path) => `${flag}=${spell(path)}`);

  const write = [...withAliases(grant, grant.write), home, "/dev/null"];
  const read = [...withAliases(grant, grant.read), ...write];
  return [
    ...FIXED_FLAGS,
    ...flags("--allow-read", widened(read, () => true)),
    ...flags("--allow-write", widened(write, (parent) => grant.places.allowsWhole(parent))),
    ...flags("--deny-write", withAliases(grant, grant.readOnly).map(spellable)),
    grant.hosts.length > 0 ? `--allow-net=${grant.hosts.join(",")}` : "--deny-net",
  ];
}

function withAliases({ aliases }: Grant, paths: string[]): string[] {
  const renamed = [...aliases].filter(([real, alias]) => real !== alias).flatMap(([real, alias]) =>
    paths.filter((path) => isWithin(path, real)).map((path) => join(alias, relative(real, path)))
  );
  return [...paths, ...renamed.filter((path) => !path.includes(","))];
}

export function kernelRules(
  grant: Grant,
  { home, kernel }: Site,
): Pick<LaunchPlan, "landlockAbi" | "read" | "write" | "execute" | "ports"> {
  const { folders, loaders } = systemLibraries();
  const resolver = grant.hosts.length > 0 ? RESOLVER_FILES : [];
  return {
    landlockAbi: kernel.landlockAbi,
    read: [...grant.read, ...folders, ...SYSTEM_FILES, ...resolver],
    write: [...grant.write, home, "/dev/null"],
    execute: loaders,
    ports: portsOf(grant.hosts),
  };
}
