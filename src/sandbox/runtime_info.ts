import * as z from "zod";
import { programs } from "../core/programs.ts";
import { defineTool, report, type ToolContext } from "../core/tool.ts";
import { describeConfinement } from "./confinement.ts";
import { type Grant, makeGrant } from "./grant.ts";
import { guarantees } from "./guarantees.ts";
import { confinementGap, probeKernel } from "./kernel.ts";
import { runProgram } from "./run_program.ts";
import { findNode, nodeProgram } from "./runtimes.ts";
import { type SandboxSettings, sandboxSettings } from "./settings.ts";

export const jsRuntimeInfo = defineTool({
  name: "js_runtime_info",
  description: "Report the JavaScript runtime that run_javascript uses, Node if there is one, " +
    "the limits on scripts, and which protections are active on this machine.",
  input: z.strictObject({}),
  async handler(_args, context) {
    const settings = sandboxSettings(context.settings);
    const kernel = await probeKernel();
    const grant = makeGrant(context.cwd, settings);
    const node = await describeNode(grant, settings, context);
    const confinement = await describeConfinement(grant, settings.node_binary ? "node" : "deno");

    const problem = settings.node_binary && !node?.version
      ? `Scripts cannot run: node_binary (${settings.node_binary}) is not a Node binary that starts.`
      : settings.require_confinement && confinementGap(kernel)
      ? "Scripts cannot run, since require_confinement is set."
      : undefined;
    const runtime = settings.node_binary
      ? `Node ${node?.version}`
      : `the built-in Deno ${Deno.version.deno}, which follows Node ${process.version}`;
    const summary = [problem ?? `Scripts run on ${runtime}.`, ...confinement.notes].join(" ");
    return report(problem === undefined, summary, {
      runtime: { name: "deno", version: Deno.version.deno, path: (await programs()).deno },
      node,
      limits: {
        timeout_seconds: settings.timeout,
        max_timeout_seconds: settings.max_timeout,
        memory_mb: settings.memory_mb,
        output_kb: settings.output_kb,
        file_mb: settings.file_mb,
      },
      protections: Object.fromEntries(
        guarantees(kernel, settings).map(({ name, active }) => [name, active]),
      ),
      confinement: { ...confinement, landlock_abi: kernel.landlockAbi },
    });
  },
});

/** Asks Node for its version from inside the sandbox, since a script may have written to PATH. */
async function describeNode(
  grant: Grant,
  settings: SandboxSettings,
  context: ToolContext,
): Promise<{ path: string; version: string | null } | null> {
  const path = findNode(settings);
  if (path === undefined) return null;
  const program = nodeProgram(path, ["--version"]);
  try {
    const options = { grant, cwd: grant.workdir, timeoutSeconds: 10 };
    const { stdout } = await runProgram(program, options, context);
    return { path, version: /^v\d+\.\d+\.\d+/.exec(stdout.text())?.[0] ?? null };
  } catch {
    // A version manager's shim is a shell script, which cannot start in the sandbox.
    return { path, version: null };
  }
}
