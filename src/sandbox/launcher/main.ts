/**
 * The launcher: a short-lived Deno process that restricts itself and then executes the program.
 * The restrictions bind the calling thread, which is the only one that survives `execv`.
 */
import { applyLandlock } from "./landlock.ts";
import { checked, cString, libc, prctl, word } from "./libc.ts";
import { LAUNCH_FAILED, type LaunchPlan } from "./plan.ts";
import { applySeccomp } from "./seccomp.ts";

const PR_SET_PDEATHSIG = 1;
const PR_SET_NO_NEW_PRIVS = 38;
const SIGKILL = 9;
const RLIMIT_FSIZE = 1;
const RLIMIT_DATA = 2;
const RLIMIT_CORE = 4;

function lowerLimit(resource: number, bytes: number): void {
  const limits = new BigUint64Array(2);
  checked("getrlimit", libc.getrlimit(resource, limits));
  const lowest = limits[1]! < bytes ? limits[1]! : BigInt(bytes);
  checked("setrlimit", libc.setrlimit(resource, limits.fill(lowest)));
}

function launch(plan: LaunchPlan): void {
  checked("prctl", prctl(PR_SET_PDEATHSIG, SIGKILL));
  // The signal never comes if the parent died before it was asked for.
  if (Deno.ppid !== plan.parentPid) throw new Error("its parent has ended");

  const program = cString(plan.command[0]!);
  const argv = BigUint64Array.of(...plan.command.map((text) => word(cString(text))), 0n);
  if (plan.landlockAbi > 0) {
    checked("prctl", prctl(PR_SET_NO_NEW_PRIVS, 1));
    applyLandlock(plan);
    applySeccomp(plan);
  }
  lowerLimit(RLIMIT_CORE, 0);
  lowerLimit(RLIMIT_FSIZE, plan.fileBytes);
  lowerLimit(RLIMIT_DATA, plan.dataBytes);
  checked(`executing ${plan.command[0]}`, libc.execv(program, argv));
}

try {
  launch(JSON.parse(Deno.readTextFileSync(Deno.args[0]!)));
} catch (error) {
  console.error(LAUNCH_FAILED.prefix + (error as Error).message);
  Deno.exit(LAUNCH_FAILED.code);
}
