import * as z from "zod";
import { UserError } from "../core/errors.ts";
import { defineTool, type Report, report, type ToolContext } from "../core/tool.ts";
import { nulFreeSchema, pathSchema } from "../core/validate.ts";
import { obtainApproval } from "./approval.ts";
import { ConfinedProcess } from "./confined_process.ts";
import { assertConfinedEnough, type Confinement, describeConfinement } from "./confinement.ts";
import { makeGrant } from "./grant.ts";
import type { ScriptRequest } from "./guest/request.ts";
import { hostSchema } from "./hosts.ts";
import { steersRuntime } from "./layers.ts";
import { locateDirectory, locateScript } from "./locate_script.ts";
import { explainRefusals } from "./refusals.ts";
import { scriptProgram } from "./runtimes.ts";
import { sandboxSettings } from "./settings.ts";
import { prepareSpare, spareKey, takeSpare } from "./spares.ts";
import { describeExit, explainStop } from "./summary.ts";

const MAX_TEXT = 8 * 1024 * 1024;

/** Models write `3` and `true` where a process takes only text. */
const scalar = z.preprocess(
  (value) => typeof value === "number" || typeof value === "boolean" ? String(value) : value,
  nulFreeSchema,
);

const input = z.strictObject({
  file: pathSchema.optional().describe("The script to run: a .js, .mjs, .cjs or .ts file."),
  code: z.string().max(MAX_TEXT).optional()
    .describe("JavaScript or TypeScript to run instead of a file."),
  args: z.array(scalar).max(10_000).optional().describe("Arguments, from process.argv[2] on."),
  cwd: pathSchema.optional().describe("The directory to start in. Default: the working directory."),
  timeout: z.number().positive().optional().describe("Seconds. Default 30, at most 600."),
  env: z.record(z.string(), scalar).refine(
    (entries) => Object.keys(entries).every((name) => /^[^=\0]+$/.test(name)),
    "a variable's name cannot be empty or hold = or NUL",
  ).optional().describe("Environment variables to add. None is inherited."),
  stdin: z.string().max(MAX_TEXT).optional().describe("Text for standard input."),
  allow_outside_workdir: z.boolean().optional()
    .describe("Ask the user to let the script use files outside the working directory."),
  allow_net: z.array(hostSchema).max(32).optional()
    .describe('Ask the user to let the script reach these hosts, like ["api.example.com:443"].'),
});

export interface RunDetails {
  exit_code: number;
  stdout: string;
  stderr: string;
  stdout_truncated: boolean;
  stderr_truncated: boolean;
  timed_out: boolean;
  duration_ms: number;
  /** Whether its process had been started ahead of time. */
  warm: boolean;
  confinement: Confinement;
  /** The limits and missing grants that the script met. The summary repeats them. */
  refusals: string[];
}

export const runJavascript = defineTool({
  name: "run_javascript",
  description:
    "Run JavaScript or TypeScript in a sandbox and get its exit code and output. Pass `file` or " +
    "`code`, written as for Node: CommonJS or ESM, node: modules, a local node_modules, node:test. " +
    "The script can read and write only in the working directory, and has no network, " +
    "subprocesses or inherited environment. Print what you need; each stream keeps 64 KB.",
  input,
  handler: runScript,
});

export async function runScript(
  args: z.output<typeof input>,
  context: ToolContext,
): Promise<Report<RunDetails>> {
  const settings = sandboxSettings(context.settings);
  const { file } = args;
  const code = file && !args.code ? undefined : args.code;
  if (!file === (code === undefined)) {
    throw new UserError("Pass either file (a script's path) or code (its text), and not both.");
  }
  const timeout = args.timeout ?? Math.min(settings.timeout, settings.max_timeout);
  if (timeout > settings.max_timeout) {
    throw new UserError(
      `timeout can be at most ${settings.max_timeout} seconds (setting max_timeout), not ${timeout}.`,
    );
  }
  await assertConfinedEnough(settings);

  const wanted = {
    script: file ? `the script ${JSON.stringify(file)}` : "inline code",
    outsideWorkdir: args.allow_outside_workdir,
    hosts: args.allow_net,
  };
  const approved = await obtainApproval(wanted, settings, context);
  const started = performance.now();
  const grant = makeGrant(context.cwd, settings, approved);
  const cwd = locateDirectory(grant, args.cwd);
  const script = locateScript(grant, cwd, { file, code });

  const entries = Object.entries(args.env ?? {});
  const ignored = entries.map(([name]) => name).filter(steersRuntime);
  const env = Object.fromEntries(entries.filter(([name]) => !steersRuntime(name)));
  const request: ScriptRequest = {
    main: script.main,
    style: script.style,
    code,
    args: args.args ?? [],
    env,
  };
  const program = await scriptProgram(script, grant, settings);
  const options = { grant, cwd, limits: settings, attach: context.attach };
  const key = context.longLived && program.runsAnyScript ? spareKey(program, options) : undefined;
  const spare = key === undefined ? undefined : takeSpare(key);
  const outcome = await (spare ?? await ConfinedProcess.start(program, options))
    .run({ request, stdin: args.stdin, timeoutSeconds: timeout, signal: context.signal });
  if (key !== undefined) prepareSpare(key, program, options);

  const [stdout, stderr] = [outcome.stdout.text(), outcome.stderr.text()];
  const confinement = await describeConfinement(grant, settings.node_binary ? "node" : "deno");
  const stop = explainStop(outcome, { ...settings, timeout });
  const refusals = [
    ...stop ? [stop] : [],
    ...explainRefusals(`${stderr}\n${stdout}`, grant, cwd),
    ...ignored.length > 0
      ? [`Not set, as they would steer the runtime: ${ignored.join(", ")}.`]
      : [],
  ];
  const summary = [
    ...outcome.stoppedFor ? [] : [describeExit(outcome, cwd)],
    ...refusals,
    ...confinement.notes,
  ].join(" ");
  return report(outcome.exitCode === 0 && !outcome.stoppedFor, summary, {
    exit_code: outcome.exitCode,
    stdout,
    stderr,
    stdout_truncated: outcome.stdout.truncated,
    stderr_truncated: outcome.stderr.truncated,
    timed_out: outcome.stoppedFor === "timeout",
    duration_ms: Math.round(performance.now() - started),
    warm: spare !== undefined,
    confinement,
    refusals,
  });
}
