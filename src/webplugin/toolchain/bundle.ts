/** Turns a plugin's sources into one ES module, in memory. */
import { programs } from "../../core/programs.ts";
import { runProgram } from "../../sandbox/mod.ts";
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

/** What to do about a message of esbuild's. The first that matches applies. */
const ADVICE: [RegExp, string][] = [
  [
    /^Could not resolve "(node:.*|fs|path|os|child_process)"/,
    "A plugin runs in a browser, without Node's modules.",
  ],
  [
    /^Could not resolve "react\/jsx/,
    "Install react, or name another library as jsxImportSource in tsconfig.json.",
  ],
  [
    /^(Could not resolve|Cannot read)/,
    "A build reads only the plugin's folder, so install or copy it there.",
  ],
  [/^Ignoring this import.*\.css"/, "CSS is imported as a string: put it in a <style> element."],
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
  const { code, ...built } = await runEsbuild(
    project,
    manifest.entry,
    manifest.minify ? ["--minify"] : [],
  );
  const guest = code === undefined ? undefined : { manifest, code };
  return { guest, errors: built.errors, warnings: [...warnings, ...built.warnings] };
}

type Built = { code?: string; errors: Problem[]; warnings: Problem[] };

/** Bundles the file `entry` of a project. `flags` add to, or override, those for a browser. */
export async function runEsbuild(project: Project, entry: string, flags: string[]): Promise<Built> {
  const { folder, grant, context } = project;
  const { esbuild } = await programs();
  const { exitCode, stoppedFor, stdout, stderr } = await runProgram(
    {
      command: () => [esbuild, `./${entry}`, ...ESBUILD_FLAGS, ...flags],
      ownFiles: [],
      isolates: 1,
    },
    {
      // esbuild would bundle any file that an import names, a .env included.
      grant: { ...grant, read: [folder], write: [], hosts: [] },
      cwd: folder,
      limits: { output_kb: MAX_CODE_MIB * 1024 },
      timeoutSeconds: TIMEOUT_SECONDS,
    },
    context,
  );
  const errors = parseLog(stderr.text(), "ERROR", entry);
  const fail = (message: string) => errors.push({ file: entry, message });
  if (stdout.truncated) fail(`The bundle is over ${MAX_CODE_MIB} MiB. Try minify.`);
  if (exitCode !== 0 && errors.length === 0) {
    fail(`esbuild failed: ${stoppedFor ?? stderr.text().slice(0, 500)}`);
  }
  const code = errors.length === 0 ? stdout.text() : undefined;
  return { code, errors, warnings: parseLog(stderr.text(), "WARNING", entry) };
}

function parseLog(log: string, kind: "ERROR" | "WARNING", entry: string): Problem[] {
  const messages = new RegExp(`^\\S+ \\[${kind}\\] (.*)(?:\\n\\n {4}(.+?):(\\d+):\\d+:$)?`, "gm");
  return [...log.matchAll(messages)].map(([, text = "", file = entry, line]) => {
    const advice = ADVICE.find(([pattern]) => pattern.test(text))?.[1];
    return {
      file,
      line: line ? Number(line) : undefined,
      message: advice ? `${text}. ${advice}` : text,
    };
  });
}
