import { normalize } from "node:path";
import { messageOf, UserError } from "../../core/errors.ts";
import { valueAt } from "../../core/settings.ts";
import { type Report, report } from "../../core/tool.ts";
import type { Manifest } from "../kit/plugin.ts";
import { parseManifest } from "../manifest.ts";
import {
  isSourceFile,
  isTestFile,
  listOwnFiles,
  MANIFEST,
  type Project,
  readProjectFile,
} from "./project.ts";
import { type Finding, type Scan, scanSource } from "./scan.ts";

const MAX_LISTED = 100;
const MAX_IN_SUMMARY = 10;

export type Problem = { file: string; line?: number; message: string };

export interface Validation {
  /** Set when there is no error. */
  manifest?: Manifest;
  entryImports: string[];
  errors: Problem[];
  warnings: Problem[];
}

export function validateProject(project: Project): Validation {
  const found = { error: [] as Problem[], warning: [] as Problem[] };
  const note = (file: string, { severity, ...finding }: Finding) =>
    void found[severity].push({ file, ...finding });
  const fail = (file: string, message: string, line?: number) =>
    note(file, { severity: "error", line, message });

  const { data, manifest } = checkManifest(project, fail);
  // A manifest with other faults may still name its entry, and every problem is wanted at once.
  const named = valueAt(data, "entry");
  const entry = typeof named === "string" && isSourceFile(named) ? normalize(named) : undefined;
  const sources = listOwnFiles(project)
    .filter((file) => isSourceFile(file) && !isTestFile(file) && !/\.config\.\w+$/.test(file));

  const scans = new Map<string, Scan>();
  for (const file of new Set([...entry ? [entry] : [], ...sources])) {
    try {
      scans.set(file, scanSource(file, readProjectFile(project, file)));
    } catch (error) {
      fail(file, `${file === entry ? "This is the entry. " : ""}${messageOf(error)}`);
    }
    for (const finding of scans.get(file)?.findings ?? []) note(file, finding);
  }
  const entryScan = scans.get(entry ?? "");
  if (entryScan?.mayExportActivate === false) fail(entry!, "The entry must export activate(ctx).");
  if (manifest?.permissions.includes("fetch") && manifest.origins.length === 0) {
    note(MANIFEST, {
      severity: "warning",
      message: "fetch reaches nothing until origins lists one.",
    });
  }
  return {
    manifest: found.error.length === 0 ? manifest : undefined,
    entryImports: entryScan?.imports ?? [],
    errors: found.error,
    warnings: found.warning,
  };
}

function checkManifest(
  project: Project,
  fail: (file: string, message: string, line?: number) => void,
): { data?: unknown; manifest?: Manifest } {
  let text = "";
  try {
    text = readProjectFile(project, MANIFEST);
    const data: unknown = JSON.parse(text);
    const { manifest, problems = [] } = parseManifest(data);
    for (const problem of problems) {
      const key = /^\w+(?=[.:])/.exec(problem)?.[0];
      fail(MANIFEST, problem, lineAt(text, text.indexOf(`"${key}"`)));
    }
    return { data, manifest };
  } catch (error) {
    const message = messageOf(error);
    const position = Number(/at position (\d+)/.exec(message)?.[1] ?? -1);
    fail(
      MANIFEST,
      error instanceof UserError ? message : `Not JSON: ${message}`,
      lineAt(text, position),
    );
    return {};
  }
}

function lineAt(text: string, offset: number): number | undefined {
  return offset < 0 ? undefined : text.slice(0, offset).split("\n").length;
}

export function describeProblem({ file, line, message }: Problem): string {
  return `${file}${line ? `:${line}` : ""}: ${message}`;
}

/** A result whose summary is `lead` and then the problems. It is a failure if any is an error. */
export function reportProblems(
  lead: string,
  { errors, warnings }: Pick<Validation, "errors" | "warnings">,
  details: object = {},
): Report {
  const lines = [
    ...errors.map((problem) => `error: ${describeProblem(problem)}`),
    ...warnings.map((problem) => `warning: ${describeProblem(problem)}`),
  ];
  const more = lines.length > MAX_IN_SUMMARY ? [`and ${lines.length - MAX_IN_SUMMARY} more`] : [];
  return report(
    errors.length === 0,
    [lead, ...lines.slice(0, MAX_IN_SUMMARY), ...more].join("\n"),
    {
      ...details,
      errors: errors.slice(0, MAX_LISTED),
      warnings: warnings.slice(0, MAX_LISTED),
    },
  );
}

export function validatePlugin(project: Project): Report {
  const validation = validateProject(project);
  const { manifest, errors } = validation;
  const lead = manifest
    ? `${manifest.id} ${manifest.version} is valid.`
    : `The plugin has ${errors.length} ${errors.length === 1 ? "error" : "errors"}.`;
  return reportProblems(lead, validation, { dir: project.folder, manifest });
}
