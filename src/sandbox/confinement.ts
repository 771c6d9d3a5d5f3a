import { UserError } from "../core/errors.ts";
import type { Grant } from "./grant.ts";
import { CONFINEMENT_FIX, confinementGap, probeKernel } from "./kernel.ts";
import type { SandboxSettings } from "./settings.ts";

/** What really confined a run, as its result reports it. */
export interface Confinement {
  runtime: "deno" | "node";
  layers: ("deno-flags" | "landlock" | "seccomp")[];
  files_confined: boolean;
  workdir: string;
  workspace?: string;
  hosts: string[];
  notes: string[];
}

export async function describeConfinement(
  grant: Grant,
  runtime: Confinement["runtime"],
): Promise<Confinement> {
  const kernel = await probeKernel();
  const hasKernelLayer = kernel.landlockAbi > 0;
  const gap = confinementGap(kernel);
  const onNode = hasKernelLayer
    ? "Ran on Node under the kernel layer alone: .git is writable, any file's mode can be " +
      "changed, and granted hosts are limited by port only."
    : "Ran on Node with no sandbox at all.";
  return {
    runtime,
    layers: [
      ...runtime === "deno" ? ["deno-flags" as const] : [],
      ...hasKernelLayer ? ["landlock", "seccomp"] as const : [],
    ],
    files_confined: gap === undefined,
    workdir: grant.workdir,
    workspace: grant.workspace,
    hosts: grant.hosts,
    notes: [...runtime === "node" ? [onNode] : [], ...gap ? [gap] : [], ...grant.notes],
  };
}

export async function assertConfinedEnough(settings: SandboxSettings): Promise<void> {
  const gap = confinementGap(await probeKernel());
  if (gap === undefined || !settings.require_confinement) return;
  throw new UserError(
    `Nothing was run, since require_confinement is set. ${gap} ${CONFINEMENT_FIX}`,
  );
}
