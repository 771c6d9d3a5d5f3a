import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { UserError } from "../../core/errors.ts";
import { statIfPresent } from "../../core/paths.ts";
import { type Report, report } from "../../core/tool.ts";
import * as sandbox from "../../sandbox/mod.ts";
import { runEsbuild } from "./bundle.ts";
import { isTestFile, listOwnFiles, type Project, readProjectFile } from "./project.ts";
import { describeProblem } from "./validate.ts";

const TAIL_CHARACTERS = 8000;
const ONLY_FOR_THE_BUNDLER = /^src\/.*\.([jt]sx|css|html|svg|png|jpg|gif|webp|woff2|json)$/;
const VITEST = "node_modules/vitest/vitest.mjs";
const VITEST_SECONDS = 120;
/** Vitest's threads, and the native bundler that it loads, each reserve address space. */
const VITEST_ISOLATES = 16;

type Counts = { passed: number; failed: number; skipped: number };

interface TestRun extends Counts {
  exitCode: number;
  output: string;
  notes: string[];
}

export async function testPlugin(
  project: Project,
  { runner = "auto" }: { runner?: "auto" | "vitest" | "node" },
): Promise<Report> {
  const files = listOwnFiles(project).filter(isTestFile);
  if (runner === "auto") runner = usesVitest(project, files) ? "vitest" : "node";
  const { exitCode, output, notes, ...counts } = runner === "vitest"
    ? await runVitest(project)
    : await runNodeTests(project, files);

  const { passed, failed, skipped } = counts;
  const ok = exitCode === 0 && failed === 0 && passed > 0;
  const outcome = passed + failed === 0 && exitCode === 0
    ? "No test ran, which is not a pass. Add one, in a file like tests/index.test.ts."
    : `${passed} passed, ${failed} failed, ${skipped} skipped (${runner}, exit code ${exitCode}).`;
  return report(ok, [outcome, ...new Set(notes)].join(" "), {
    runner,
    exit_code: exitCode,
    counts: { ...counts, total: passed + failed + skipped },
    output_tail: output.slice(-TAIL_CHARACTERS).toWellFormed(),
  });
}

function usesVitest(project: Project, files: string[]): boolean {
  const imports = (name: string) =>
    files.some((file) => new RegExp(`["']${name}["']`).test(readProjectFile(project, file)));
  return imports("vitest") || (hasVitest(project) && !imports("node:test"));
}

function hasVitest({ folder }: Project): boolean {
  return statIfPresent(join(folder, VITEST)) !== undefined;
}

/** Each file gets a process of its own, as under `node --test`. */
async function runNodeTests(project: Project, files: string[]): Promise<TestRun> {
  const { folder, context } = project;
  const needsBundling = listOwnFiles(project).some((file) => ONLY_FOR_THE_BUNDLER.test(file));
  const settings = sandbox.withSandboxSettings(context.settings, { node_binary: "" });
  const run: TestRun = { exitCode: 0, passed: 0, failed: 0, skipped: 0, output: "", notes: [] };
  const outputs = { passing: "", failing: "" };
  for (const file of files) {
    const script = needsBundling ? { code: await bundleTest(project, file) } : { file };
    const { ok, summary, details } = await sandbox.runScript({ ...script, cwd: folder }, {
      ...context,
      settings,
    });
    const count = (name: string) =>
      Number([...details.stdout.matchAll(new RegExp(`^# ${name} (\\d+)$`, "gm"))].at(-1)?.[1] ?? 0);
    run.passed += count("pass");
    run.skipped += count("skipped") + count("todo");
    // A file that crashes before its tests run has failed too.
    run.failed += count("fail") || Number(!ok);
    run.exitCode ||= details.exit_code;
    if (!ok) run.notes.push(`${file}: ${summary}`);
    outputs[ok ? "passing" : "failing"] += `# ${file}\n${details.stdout}${details.stderr}`;
    if (details.timed_out || context.signal.aborted) break;
  }
  // Failures go last, so that they are what the tail keeps.
  return { ...run, notes: run.notes.slice(0, 5), output: outputs.passing + outputs.failing };
}

async function bundleTest(project: Project, file: string): Promise<string> {
  const { code, errors } = await runEsbuild(project, file, ["--external:node:*"]);
  if (code !== undefined) return code;
  throw new UserError(`The tests could not be built:\n${errors.map(describeProblem).join("\n")}`);
}

async function runVitest(project: Project): Promise<TestRun> {
  const { folder, grant, context } = project;
  const node = sandbox.findNode(sandbox.sandboxSettings(context.settings));
  const otherwise = "or write the tests for node:test, which needs nothing installed.";
  if (!hasVitest(project)) {
    throw new UserError(
      `vitest is not installed. Run \`npm install -D vitest\` in ${folder}, ${otherwise}`,
    );
  }
  if (!node) throw new UserError(`vitest needs Node. Install Node 20 or later, ${otherwise}`);

  // Threads, unlike forks, are within the memory watch and end with the parent.
  const program = sandbox.nodeProgram(node, [VITEST, "run", "--pool=threads", "--maxWorkers=2"]);
  const outcome = await sandbox.runProgram(
    {
      ...program,
      // Vite looks up "localhost" as it starts.
      ownFiles: [...program.ownFiles, "/etc/hosts", "/etc/nsswitch.conf"],
      subprograms: [join(folder, "node_modules")],
      isolates: VITEST_ISOLATES,
    },
    { grant, cwd: folder, timeoutSeconds: VITEST_SECONDS },
    context,
  );

  const stdout = stripVTControlCharacters(outcome.stdout.text());
  const totals = [...stdout.matchAll(/^ +Tests {2}(.*)$/gm)].at(-1)?.[1] ?? "";
  const count = (name: string) => Number(new RegExp(`(\\d+) ${name}`).exec(totals)?.[1] ?? 0);
  return {
    exitCode: outcome.exitCode,
    passed: count("passed"),
    failed: count("failed"),
    skipped: count("skipped") + count("todo"),
    output: stripVTControlCharacters(outcome.stderr.text()) + stdout,
    notes: [
      ...outcome.stoppedFor ? [`vitest was stopped (${outcome.stoppedFor}).`] : [],
      ...(await sandbox.describeConfinement(grant, "node")).notes,
    ],
  };
}
