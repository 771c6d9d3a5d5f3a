/** Asks git where a push would really go. */
import { findProgram } from "../../core/paths.ts";

const TIMEOUT_MS = 5000;

/** `github:<owner>/<repo>` for GitHub, else `git:<host>/<path>` or `git:<path>`. Never a password. */
export function repositoryRef(url: string): string {
  const parsed = url.includes("://") ? URL.parse(url) : undefined;
  const [, host = "", path = url] = parsed
    ? [url, parsed.host, parsed.pathname]
    : /^(?:[^/]*@)?([^/:]+):(.*)$/.exec(url) ?? [];
  if (host === "") return `git:${path}`;
  const name = path.replace(/^\/+/, "").replace(/(?:\.git)?\/?$/, "");
  return host.toLowerCase() === "github.com" ? `github:${name}` : `git:${host}/${name}`;
}

/** The GitHub repository that `origin` names, if it does. */
export async function originOf(directory: string): Promise<string | undefined> {
  const [url] = await git(directory, "remote", "get-url", "origin");
  const ref = url && repositoryRef(url);
  return ref?.startsWith("github:") ? ref : undefined;
}

/** Each repository that a push to `remote`, or to the default one, reaches. None if unclear. */
export async function pushTargets(directory: string, remote?: string): Promise<string[]> {
  remote ??= await defaultRemote(directory);
  const urls = await git(directory, "remote", "get-url", "--push", "--all", "--", remote);
  if (urls.length > 0) return urls.map(repositoryRef);
  // It is a URL, unless git is set to rewrite it or has a remote of that name elsewhere.
  const [expanded] = await git(directory, "ls-remote", "--get-url", "--", remote);
  const rewrites = await git(directory, "config", "--get-regexp", "^url\\..*\\.pushinsteadof$");
  return expanded && /[/:]/.test(expanded) && rewrites.length === 0
    ? [repositoryRef(expanded)]
    : [];
}

async function defaultRemote(directory: string): Promise<string> {
  const [branch] = await git(directory, "symbolic-ref", "--short", "HEAD");
  const keys = [`branch.${branch}.pushRemote`, "remote.pushDefault", `branch.${branch}.remote`];
  const values = await Promise.all(keys.map((key) => git(directory, "config", "--get", key)));
  return values.flat()[0] ?? "origin";
}

/** The lines that git prints, or none when it fails or is not installed. */
async function git(directory: string, ...args: string[]): Promise<string[]> {
  const program = findProgram("git", ["/usr/bin", "/usr/local/bin"]);
  if (!program) return [];
  const { success, stdout } = await new Deno.Command(program, {
    args: ["-C", directory, ...args],
    stdin: "null",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).output();
  return success ? Buffer.from(stdout).toString().split("\n").filter(Boolean) : [];
}
