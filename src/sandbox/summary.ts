/** Says in a sentence how a script ended, and where. */
import { relative } from "node:path";
import type { Outcome } from "./confined_process.ts";
import { pathOf } from "./refusals.ts";
import type { SandboxSettings } from "./settings.ts";

const MAX_QUOTED_CHARACTERS = 300;
const OUT_OF_MEMORY =
  /Fatal (JavaScript|process) out of memory|heap out of memory|Array buffer allocation failed|memory allocation of \d+ bytes failed/;

const NO_ROOM_FOR_WORKER =
  "Or a Worker had no room: a script can have eight, if its main file mentions Worker.";

/** Names the limit that ended a run, if one did. */
export function explainStop(
  outcome: Outcome,
  limits: Pick<SandboxSettings, "timeout" | "max_timeout" | "memory_mb" | "file_mb">,
): string | undefined {
  if (outcome.stoppedFor === "cancel") return "The script was cancelled.";
  if (outcome.stoppedFor === "timeout") {
    return `The script timed out after ${limits.timeout} s and was killed. ` +
      `Its timeout can be up to ${limits.max_timeout} s.`;
  }
  if (outcome.exitCode === 0) return undefined;
  const stderr = outcome.stderr.text();
  if (outcome.stoppedFor === "memory" || OUT_OF_MEMORY.test(stderr)) {
    const mayBeAddressSpace = outcome.signal && outcome.peakMib < limits.memory_mb / 2;
    return `The script ran out of memory: the limit is ${limits.memory_mb} MiB (setting memory_mb).` +
      (mayBeAddressSpace ? ` ${NO_ROOM_FOR_WORKER}` : "");
  }
  if (outcome.signal === "SIGXFSZ" || /\bEFBIG\b/.test(stderr)) {
    return `The script wrote a file over the limit of ${limits.file_mb} MiB (setting file_mb).`;
  }
  return undefined;
}

export function describeExit(outcome: Outcome, cwd: string): string {
  if (outcome.signal) return `The script was ended by ${outcome.signal}.`;
  const exit = `The script exited with code ${outcome.exitCode}`;
  if (outcome.exitCode === 0) return `${exit}.`;
  const failedTests = /^# fail ([1-9]\d*)$/m.exec(outcome.stdout.text())?.[1];
  const cause = describeError(outcome.stderr.text(), cwd) ??
    (failedTests && `${failedTests} of its tests failed`);
  return cause ? `${exit}: ${cause}.` : `${exit}.`;
}

/** The last uncaught error in the words of Deno or Node, at the first line that is the script's. */
function describeError(stderr: string, cwd: string): string | undefined {
  const headlines = /^(?:error: (?:Uncaught (?:\(in promise\) )?)?(.+)|(\w*Error\b.*))/gm;
  const headline = [...stderr.matchAll(headlines)].at(-1);
  if (!headline) return undefined;
  const message = (headline[1] ?? headline[2]!).slice(0, MAX_QUOTED_CHARACTERS).toWellFormed()
    // Deno's advice is about flags that the caller cannot pass.
    .replace(/, run again with the --.*|\.$/, "");
  const frames = stderr.slice(headline.index)
    .matchAll(/^ +at (?:[^\n/]*[( ])?((?:file:\/\/)?\/.+?)(:\d+:\d+)\)?$/gm);
  for (const [, place, position] of frames) {
    if (/\/node_modules\/|\/guest-\w+\.mjs$/.test(place!)) continue;
    return `${message} (${relative(cwd, pathOf(place!, cwd))}${position})`;
  }
  return message;
}
