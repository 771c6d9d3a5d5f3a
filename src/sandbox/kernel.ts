/** What this machine's kernel can enforce, and the system files that any program needs. */
import { dirname } from "node:path";

export interface Kernel {
  /** Whether the launcher runs here, which brings resource limits and death with the parent. */
  launcher: boolean;
  /** The Landlock version, or 0 without it. */
  landlockAbi: number;
}

/** Version 1 cannot move files between folders, and before 3 any file can be truncated. */
const LEAST_LANDLOCK_ABI = 3;

let probed: Promise<Kernel> | undefined;

export function probeKernel(): Promise<Kernel> {
  return probed ??= probe();
}

async function probe(): Promise<Kernel> {
  if (Deno.build.os !== "linux") return { launcher: false, landlockAbi: 0 };
  const { queryLandlockAbi } = await import("./launcher/landlock.ts");
  return { launcher: true, landlockAbi: queryLandlockAbi() };
}

let mapped: string[] | undefined;

/** The C library's folders and dynamic loader, wherever this distribution keeps them. */
export function systemLibraries(): { folders: string[]; loaders: string[] } {
  const libraries = /\/.*\/(ld-|lib(c|m|gcc_s)[.-])[^/\n]*$/gm;
  mapped ??= [...new Set(Deno.readTextFileSync("/proc/self/maps").match(libraries))]
    // After a system upgrade, the file of the same name is the one that a new process loads.
    .map((path) => path.replace(/ \(deleted\)$/, ""));
  return {
    folders: [...new Set(mapped.map((path) => dirname(path)))],
    loaders: mapped.filter((path) => /\/ld-[^/]*$/.test(path)),
  };
}

/** Why files are not confined on this machine, or undefined when they are. */
export function confinementGap({ landlockAbi }: Kernel): string | undefined {
  if (landlockAbi >= LEAST_LANDLOCK_ABI) return undefined;
  return landlockAbi === 0
    ? "Files are not confined: this system has no Landlock, so a script can reach other files " +
      "through imports and symlinks."
    : "Files are not confined in full: this kernel's Landlock is too old to stop a script " +
      "from emptying a file through a symlink.";
}

export const CONFINEMENT_FIX = "Use Linux 6.2 or later with Landlock enabled.";
