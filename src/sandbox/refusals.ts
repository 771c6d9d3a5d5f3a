/** Reads a script's output for signs that the sandbox refused it, and names the missing grant. */
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { isWithin, realPath } from "../core/paths.ts";
import { canRead, canWrite, type Grant } from "./grant.ts";
import { isScratch } from "./scratch.ts";

const MAX_REFUSALS = 3;
const MAX_PATHS = 20;

/** The runtimes' words for a path that was refused. */
const REFUSED_PATHS = [
  /Requires (?:write|all) access to "([^"\n]{1,4096})"/g,
  /\b(?:EACCES|os error 13)\b[^'\n]{0,80}'([^'\n]{1,4096})'(?: -> '([^'\n]{1,4096})')?/g,
];
/** Their words for a path that could not be read, which a refusal shares with a missing file. */
const UNREAD_PATHS = [
  /Requires read access to "([^"\n]{1,4096})"/g,
  /\b(?:ENOENT|os error 2)\b[^'\n]{0,80}'([^'\n]{1,4096})'/g,
  /(?:Cannot find module|Module not found) ['"]((?:file:|\.{0,2})\/[^'"\n]{1,4096})['"]/g,
  /(?:Unable to load|Loading|Import) '?((?:file:\/)?\/[^'\n]{1,4096})/g,
];
const HOST_FAILURES = [
  /Requires net access to "([^"\n]{1,300})"/g,
  /\b(?:connect|listen) EACCES:? (?:permission denied )?(\S{1,300})/g,
  /\bgetaddrinfo (?:EAI_AGAIN|EPERM|EACCES) (\S{1,300})/g,
];
const OTHER_REFUSALS: [RegExp, string][] = [
  [
    /(NotFound|PermissionDenied|TypeError): [\w ]+ \(os error (2|13)\)$/m,
    "A module is missing, or is outside the working directory and needs allow_outside_workdir.",
  ],
  [
    /Requires run access|Error: Command failed: |\bspawn\w* [^\n]{0,200}\b(EACCES|EPERM)/,
    "Scripts cannot start or signal programs, under any grant. Run the command in a terminal.",
  ],
  [/identified a Json module/, 'Import JSON with `with { type: "json" }`, or require() it.'],
  [/Requires ffi access/, "Scripts cannot load native code, under any grant."],
  [
    /Requires import access|not a dependency|but --no-remote|--cached-only is specified|in a node_modules folder|Could not find a matching package/,
    "Scripts cannot download modules. Install the package into node_modules, then import it by name.",
  ],
  [
    /Requires sys access/,
    "Scripts cannot read the machine's name, users or addresses, under any grant.",
  ],
  [/symlink\(\) requires|EACCES[^\n]{0,30} symlink /, "Scripts cannot create symlinks."],
];

export function explainRefusals(output: string, grant: Grant, cwd: string): string[] {
  const captures = (patterns: RegExp[]) => [
    ...new Set(
      patterns.flatMap((pattern) => [...output.matchAll(pattern)])
        .flatMap((match) => match.slice(1)).filter(Boolean),
    ),
  ];
  const paths = (patterns: RegExp[]) =>
    captures(patterns).slice(0, MAX_PATHS).map((name) => pathOf(name, cwd))
      .filter((path) => !isScratch(path));
  const explanations = [
    ...paths(REFUSED_PATHS).map((path) =>
      explainUnreadable(grant, path, "allow_write (allow_read to read only)") ??
        explainUnwritable(grant, path)
    ),
    ...paths(UNREAD_PATHS).map((path) => explainUnreadable(grant, path)),
    ...captures(HOST_FAILURES).filter((host) => !grant.hosts.includes(host)).map(explainHost),
    ...OTHER_REFUSALS.filter(([pattern]) => pattern.test(output)).map(([, text]) => text),
  ];
  return [...new Set(explanations.filter((text) => text !== undefined))].slice(0, MAX_REFUSALS);
}

/** The path that a runtime means by a name or a file URL. */
export function pathOf(name: string, cwd: string): string {
  try {
    return fileURLToPath(name);
  } catch {
    return resolve(cwd, name);
  }
}

/** Why the grant keeps a script from reading `path`, or undefined when it does not. */
export function explainUnreadable(
  grant: Grant,
  path: string,
  setting = "allow_read",
): string | undefined {
  if (/^\/dev\/std(in|out|err)$/.test(path)) return `Use process.${path.slice(5)} for ${path}.`;
  const real = realPath(path);
  if (canRead(grant, real)) return undefined;
  if (!grant.places.allowsWhole(real)) {
    return `${path} is or holds a protected place, which no grant can include.`;
  }
  if (grant.workspace && isWithin(real, grant.workdir)) {
    return `${path} is not one of the existing, ordinary entries that are granted here. ` +
      `Keep new files in ${grant.workspace}.`;
  }
  const relation = real === path ? "is" : "leads";
  return `${path} ${relation} outside the working directory, where a script has no access. ` +
    `It needs allow_outside_workdir, or the setting ${setting}.`;
}

function explainUnwritable(grant: Grant, path: string): string | undefined {
  const real = realPath(path);
  if (!canWrite(grant, real)) {
    return `${path} is read-only. Writing there needs allow_outside_workdir, or the setting ` +
      "allow_write.";
  }
  if (!grant.readOnly.some((kept) => isWithin(path, kept))) return undefined;
  return `${path} is read-only under any grant, as are .git and the links that can lead to it.`;
}

function explainHost(host: string): string {
  // Port 0 asks for any free port, which only a host without a port allows.
  return `Using ${host} needs allow_net: ["${host.replace(/:0$/, "")}"].`;
}
