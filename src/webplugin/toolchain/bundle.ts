/** Turns a plugin's sources into one ES module, in memory. */
import { programs } from "../../core/programs.ts";
import { runProgram } from "../../sandbox/mod.ts";
import type { Manifest } from "../kit/plugin.ts";
import { type Guest, MAX_CODE_MIB } from "../package.ts";
import { type Project, readProjectFile } from "./project.ts";
import { type Problem, validateProject } from "./validate.ts";

const TIMEOUT_SECONDS = 120;

const ESBUILD_FLAGS = [
  ...["--bundle", "--format=esm", "--platform=browser", "--target=es2022", "--charset=utf8"],
  ...["--log-level=warning", "--color=false", "--jsx=automatic"],
  // A plugin is one file and cannot fetch, so its assets go inside it.
  ...["css", "html"].map((type) => `--loader:.${type}=text`),
  ...["svg", "png", "jpg", "gif", "webp", "woff2"].map((type) => `--loader:.${type}=dataurl`),
];

export interface Bundle {
  /** Set when there is no error. */
  guest?: Guest;
  errors: Problem[];
  warnings: Problem[];
}

export async function bundleProject(project: Project, minify?: boolean): Promise<Bundle> {
  const { manifest: declared, entryImports, errors, warnings } = validateProject(project);
  if (!declared) return { errors, warnings };
  const manifest = { ...declared, minify: minify ?? declared.minify };
  if (!manifest.minify && entryImports.length === 0 && /\.m?js$/.test(manifest.entry)) {
    const code = readProjectFile(project, manifest.entry);
    // CommonJS still needs converting.
    if (!/\bexports\b/.test(code)) return { guest: { manifest, code }, errors, warnings };
  }
  const built = await runEsbuild(project, manifest);
  return { ...built, warnings: [...warnings, ...built.warnings] };
}

async function runEsbuild(
  { folder, grant, context }: Project,
  manifest: Manifest,
): Promise<Bundle> {
  const { esbuild } = await programs();
  const args = [`./${manifest.entry}`, ...ESBUILD_FLAGS, ...manifest.minify ? ["--minify"] : []];
  const { exitCode, stoppedFor, stdout, stderr } = await runProgram(
    { command: () => [esbuild, ...args], ownFiles: [], isolates: 1 },
    {
      // esbuild would bundle any file that an import names, a .env included.
      grant: { ...grant, read: [folder], write: [], hosts: [] },
      cwd: folder,
      limits: { output_kb: MAX_CODE_MIB * 1024 },
      timeoutSeconds: TIMEOUT_SECONDS,
    },
    context,
  );
  const errors = parseLog(stderr.text(), "ERROR", manifest.entry);
  const fail = (message: string) => errors.push({ file: manifest.entry, message });
  if (stdout.truncated) fail(`The bundle is over ${MAX_CODE_MIB} MiB. Try minify.`);
  if (exitCode !== 0 && errors.length === 0) {
    fail(`esbuild failed: ${stoppedFor ?? stderr.text().slice(0, 500)}`);
  }
  const guest = errors.length === 0 ? { manifest, code: stdout.text() } : undefined;
  return { guest, errors, warnings: parseLog(stderr.text(), "WARNING", manifest.entry) };
}

function parseLog(log: string, kind: "ERROR" | "WARNING", entry: string): Problem[] {
  const messages = new RegExp(`^\\S+ \\[${kind}\\] (.*)(?:\\n\\n {4}(.+?):(\\d+):\\d+:$)?`, "gm");
  return [...log.matchAll(messages)].map(([, text, file = entry, line]) => ({
    file,
    line: line ? Number(line) : undefined,
    message: /^(Could not resolve|Cannot read)/.test(text!)
      ? `${text}. A build reads only the plugin's folder, so install or copy it there.`
      : text!,
  }));
}
