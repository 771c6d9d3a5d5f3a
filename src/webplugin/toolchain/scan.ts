/** Judges one source file by its syntax tree, so that comments and strings never count. */
import { parse } from "@babel/parser";

export interface Finding {
  severity: "error" | "warning";
  line?: number;
  message: string;
}

export interface Scan {
  findings: Finding[];
  /** The specifier of every import, or "" where it is computed. */
  imports: string[];
  mayExportActivate: boolean;
}

/** The little that is needed of a syntax node. */
interface Node {
  type: string;
  loc: { start: { line: number } };
  [field: string]: unknown;
}

const GLOBAL_OBJECTS = /^(?:(?:globalThis|window|self)\.)+/;
const NO_CODE_FROM_TEXT = "is not allowed, and would throw in the host. Call a function instead.";

export function scanSource(file: string, text: string): Scan {
  let program: unknown;
  try {
    const plugins = /\.tsx$/.test(file)
      ? ["typescript", "jsx"] as const
      : [/ts$/.test(file) ? "typescript" : "jsx"] as const;
    program =
      parse(text, { sourceType: "unambiguous", plugins: [...plugins, "decorators"] }).program;
  } catch (error) {
    const { message, loc } = error as Error & { loc?: { line: number } };
    const reason = `Syntax error: ${message.replace(/ \(\d+:\d+\)$/, "")}`;
    const findings = [{ severity: "error" as const, line: loc?.line, message: reason }];
    return { findings, imports: [], mayExportActivate: true };
  }

  const scan: Scan = { findings: [], imports: [], mayExportActivate: false };
  for (const node of walk(program)) {
    const finding = judge(node);
    if (finding) scan.findings.push({ ...finding, line: node.loc.start.line });
    const isLoad = node.type === "CallExpression" && /^(require|import)$/.test(nameOf(node.callee));
    const source = isLoad ? (node.arguments as unknown[])[0] : node.source;
    if (source) scan.imports.push(String((source as Node).value ?? ""));
    scan.mayExportActivate ||= exportsActivate(node);
  }
  scan.findings.sort((a, b) => a.line! - b.line!);
  return scan;
}

function judge(node: Node): Finding | undefined {
  const isReference = node.type === "Identifier" || node.type.endsWith("MemberExpression");
  if (isReference && nameOf(node) === "eval") {
    return { severity: "error", message: `eval ${NO_CODE_FROM_TEXT}` };
  }
  const callee = nameOf(node.callee);
  if (callee === "Function") {
    return { severity: "error", message: `new Function ${NO_CODE_FROM_TEXT}` };
  }
  if (/^document\.write(ln)?$/.test(callee)) {
    return {
      severity: "warning",
      message: `${callee} replaces the whole panel. Use ctx.panel.root.`,
    };
  }
  return undefined;
}

/** A dotted name such as `document.write`, without any global object before it; else "". */
function nameOf(value: unknown): string {
  const node = value as Node | undefined;
  if (node?.type === "Identifier") return String(node.name);
  if (node?.type === "Import") return "import";
  if (/^TS(As|NonNull|Satisfies)Expression$/.test(node?.type ?? "")) {
    return nameOf(node!.expression);
  }
  if (!node?.type.endsWith("MemberExpression")) return "";
  const property = node.property as Node;
  const key = node.computed ? property.value : property.name;
  return `${nameOf(node.object) || "?"}.${key}`.replace(GLOBAL_OBJECTS, "");
}

function exportsActivate(node: Node): boolean {
  if (node.type === "ExportDefaultDeclaration" || node.type === "ExportAllDeclaration") return true;
  if (/^(module\.)?exports\b/.test(nameOf(node))) return true;
  return node.type === "ExportNamedDeclaration" &&
    [...walk(node)].some(({ id, exported }) => /^(activate|default)$/.test(nameOf(id ?? exported)));
}

/** Every node, apart from the names of properties, which refer to nothing. */
function* walk(root: unknown): Generator<Node> {
  const stack = [root];
  while (stack.length > 0) {
    const value = stack.pop() as Node | Node[] | null;
    if (Array.isArray(value)) value.forEach((item) => stack.push(item));
    else if (typeof value?.type === "string") {
      yield value;
      for (const [field, child] of Object.entries(value)) {
        if (value.computed || (field !== "key" && field !== "property")) stack.push(child);
      }
    }
  }
}
