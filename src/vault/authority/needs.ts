/** Works out what authority a tool call needs, from what it would really do. */
import { UserError } from "../../core/errors.ts";
import { resolveUserPath } from "../../core/paths.ts";
import { classifyLine } from "./commands.ts";
import {
  assertWithin,
  type Constraints,
  parseConstraints,
  paymentConstraints,
} from "./constraints.ts";
import { CAPABILITY_OF_TOOL, DESTINATION_ARGUMENT, READING_TOOLS } from "./known_tools.ts";
import { OVERRIDES_VARIABLE } from "./settings.ts";
import { targetsOf } from "./targets.ts";

const BOUND_CAPABILITIES = ["git_push", "deployment", "external_message_send"];
const TARGET_ARGUMENTS = ["resource_ref", "destination", "environment"];
const PROCESS_READS = ["list", "poll", "log", "wait"];
const MAX_NEEDS = 100;

export interface ToolCall {
  tool: string;
  args: Record<string, unknown>;
  /** Where a shell command would start. Undefined when that is on another machine. */
  directory?: string;
}

export interface Need {
  capability: string;
  constraints: Constraints;
}

/** One need for each capability and target. None for a call that only reads. */
export async function needsOf(call: ToolCall, overrides: Map<string, string>): Promise<Need[]> {
  const found = await findNeeds(call, overrides);
  const needs = [...new Map(found.map((need) => [JSON.stringify(need), need])).values()];
  if (needs.length > MAX_NEEDS) {
    throw new UserError(`A call may have ${MAX_NEEDS} targets at most.`);
  }
  for (const need of needs) assertClaimsHold(need, call.args);
  return needs;
}

export function isBound({ capability }: Need): boolean {
  return BOUND_CAPABILITIES.includes(capability);
}

async function findNeeds(call: ToolCall, overrides: Map<string, string>): Promise<Need[]> {
  const { tool, args, directory } = call;
  const capability = overrides.get(tool) ?? CAPABILITY_OF_TOOL.get(tool);
  if (capability === "payment") return [{ capability, constraints: paymentConstraints(args) }];
  if (capability) return needsFor(capability, namedTargets(call));
  if (capability === "" || READING_TOOLS.includes(tool)) return [];
  if (tool === "terminal") {
    const workdir = typeof args.workdir === "string" ? args.workdir : ".";
    return await needsOfLine(args.command, directory && resolveUserPath(directory, workdir));
  }
  if (tool === "process") {
    if (PROCESS_READS.includes(String(args.action))) return [];
    // What is typed into a running process may be typed into a shell.
    return [...needsFor("shell_command", []), ...await needsOfLine(args.data ?? "", undefined)];
  }
  throw new UserError(
    `${tool} is an unknown tool. The operator can give it a capability in ${OVERRIDES_VARIABLE}.`,
  );
}

async function needsOfLine(command: unknown, directory: string | undefined): Promise<Need[]> {
  if (typeof command !== "string") throw new UserError("The command must be text.");
  const line = classifyLine(command);
  const effects = line.flatMap((step) => step.effects);
  if (effects.filter(({ capability }) => capability === "git_push").length > MAX_NEEDS) {
    throw new UserError(`A command line may push ${MAX_NEEDS} times at most.`);
  }
  const needs: Need[] = [];
  for (const effect of effects) {
    needs.push(...needsFor(effect.capability, await targetsOf(effect, line, directory)));
  }
  return needs;
}

/** A target that is not known is sent as null, which a manifest that binds one will deny. */
function needsFor(capability: string, targets: string[]): Need[] {
  const isNamed = BOUND_CAPABILITIES.includes(capability) && targets.length > 0;
  return (isNamed ? targets : [null]).map((resource_ref) => (
    { capability, constraints: parseConstraints({ resource_ref }) }
  ));
}

/** Of a tool that we do not know, any of these arguments may be the one that counts. */
function namedTargets({ tool, args }: ToolCall): string[] {
  if (tool === "terminal") return [];
  const known = DESTINATION_ARGUMENT.get(tool);
  return (known ? [known] : [...TARGET_ARGUMENTS, "to", "target"])
    .flatMap((name) => args[name])
    .filter((value): value is string => typeof value === "string" && value.trim() !== "");
}

/** The model may say what it means to act on. That can narrow a call, and never stands for it. */
function assertClaimsHold(need: Need, args: ToolCall["args"]): void {
  if (!isBound(need) && need.capability !== "payment") return;
  if (args.resource_constraints) {
    assertWithin(need.constraints, parseConstraints(args.resource_constraints));
  }
  if (isBound(need) && args.resource_ref) {
    assertWithin(need.constraints, parseConstraints({ resource_ref: args.resource_ref }));
  }
}
