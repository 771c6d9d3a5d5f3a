import { confinementGap, type Kernel } from "./kernel.ts";
import type { SandboxSettings } from "./settings.ts";

/** A promise about scripts, what enforces it, and whether it holds on this machine. */
export interface Guarantee {
  name: string;
  promise: string;
  deno: string;
  kernel: string;
  active: boolean;
}

export function guarantees(kernel: Kernel, settings: SandboxSettings): Guarantee[] {
  const hasFlags = !settings.node_binary;
  const hasRules = kernel.landlockAbi > 0;
  const confinesFiles = confinementGap(kernel) === undefined;
  const plus = (granted: string[]) => granted.length > 0 ? `, plus ${granted.join(", ")}` : "";
  return [
    {
      name: "files",
      promise: "Read and write in the working directory only" +
        plus([...settings.allow_write, ...settings.allow_read.map((path) => `${path} (read)`)]),
      deno: "--allow-read=DIR --allow-write=DIR --ignore-read",
      kernel: "Landlock: rights beneath the granted paths only, for imports and symlinks too",
      active: confinesFiles,
    },
    {
      name: "git",
      promise: ".git is read-only",
      deno: "--deny-write=.git, and each entry with a link that can lead there",
      kernel: "seccomp: no new symlinks",
      active: hasFlags,
    },
    {
      name: "protected_places",
      promise:
        "The home itself, the Hermes root, and Satchel's cache and executable: never granted",
      deno: "left out of --allow-read and --allow-write",
      kernel: "Landlock: left out of the rules",
      active: confinesFiles,
    },
    {
      name: "network",
      promise: settings.allow_net.length > 0 ? `Only ${settings.allow_net.join(", ")}` : "None",
      deno: "--deny-net, or --allow-net=HOSTS",
      kernel: "seccomp: no sockets; with hosts, no Unix sockets, and Landlock: their TCP ports",
      active: hasFlags || (hasRules && settings.allow_net.length === 0),
    },
    {
      name: "subprocesses",
      promise: "None",
      deno: "--deny-run",
      kernel: "seccomp: threads only; Landlock: execute the runtime only",
      active: hasFlags || hasRules,
    },
    { name: "ffi", promise: "None", deno: "--deny-ffi", kernel: "none", active: hasFlags },
    {
      name: "remote_imports",
      promise: "None",
      deno: "--no-remote --cached-only --deny-import --no-config --node-modules-dir=manual",
      kernel: "seccomp: no sockets",
      active: hasFlags || hasRules,
    },
    {
      name: "environment",
      promise: "A minimal base plus the caller's entries, which cannot steer the runtime",
      deno: "--allow-env --ignore-env=PROXIES,SSLKEYLOGFILE,DENO_*",
      kernel: "a cleared environment; entries are set after start-up",
      active: true,
    },
    {
      name: "time",
      promise: `${settings.timeout} s, at most ${settings.max_timeout}; killed on cancel too`,
      deno: "none",
      kernel: "SIGKILL to the process group",
      active: true,
    },
    {
      name: "parent_death",
      promise: "A script ends when Satchel does",
      deno: "none",
      kernel: "PR_SET_PDEATHSIG",
      active: kernel.launcher,
    },
    {
      name: "memory",
      promise: `${settings.memory_mb} MiB, Buffers included`,
      deno: "--v8-flags=--max-old-space-size",
      kernel: "RLIMIT_DATA, and a watch on resident memory",
      active: kernel.launcher,
    },
    {
      name: "file_size",
      promise: `${settings.file_mb} MiB a file`,
      deno: "none",
      kernel: "RLIMIT_FSIZE",
      active: kernel.launcher,
    },
    {
      name: "output",
      promise: `${settings.output_kb} KB a stream, head and tail kept`,
      deno: "none",
      kernel: "none: Satchel caps each pipe as it reads",
      active: true,
    },
    {
      name: "between_runs",
      promise: "Nothing carries over except files in the working directory",
      deno: "a new process, with no DENO_DIR, and its own HOME and TMPDIR",
      kernel: "Landlock: no other writable path",
      active: hasFlags || hasRules,
    },
  ];
}
