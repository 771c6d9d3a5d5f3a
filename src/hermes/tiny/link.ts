/** The name `tinyagent`, which existing scripts and `mcp_servers` entries start. */
import { basename, dirname, join } from "node:path";
import { hermesRootOf } from "../../core/home.ts";
import { findProgram, listIfPresent, realPath, statIfPresent, userHome } from "../../core/paths.ts";
import { self } from "../../core/programs.ts";
import type { Change } from "../changes.ts";

const NAME = "tinyagent";

function linkPath(): string {
  return join(userHome(), ".local/bin", NAME);
}

export function planLink(): Change[] {
  const { form, executable: target } = self();
  const path = linkPath();
  // From source there is no executable to link to, and under sudo HOME may be someone else's.
  if (form === "source" || statIfPresent(userHome())?.uid !== Deno.uid()) return [];
  if (holderOf(path) === "other" || realPath(path) === realPath(target)) return [];
  return [{ action: "link", path, target }];
}

/** The link stays for as long as another profile has Satchel. */
export function planLinkRemoval(home: string): Change[] {
  const root = hermesRootOf(home);
  const profiles = listIfPresent(join(root, "profiles")).map(({ name }) =>
    join(root, "profiles", name)
  );
  const isShared = [root, ...profiles]
    .some((other) => other !== home && statIfPresent(join(other, "plugins/satchel")));
  return isShared || holderOf(linkPath()) !== "satchel"
    ? []
    : [{ action: "remove", path: linkPath() }];
}

/** Why the name `tinyagent` does not start Satchel, if it does not. */
export function linkProblem(): string | undefined {
  const { executable } = self();
  const path = linkPath();
  const found = holderOf(path) === "other" ? path : findProgram(NAME);
  if (found && realPath(found) !== realPath(executable) && holderOf(found) !== "satchel") {
    return `${found} is another program, and was left alone. For the name ${NAME} to start ` +
      `Satchel, move it away and run \`satchel install\` again.`;
  }
  if (found || (Deno.env.get("PATH") ?? "").split(":").includes(dirname(path))) return undefined;
  return `For the name ${NAME} to start Satchel, add ${dirname(path)} to PATH.`;
}

/** A link to a Satchel that has since moved is still ours. */
function holderOf(path: string): "nobody" | "satchel" | "other" {
  try {
    const target = Deno.readLinkSync(path);
    return target === self().executable || basename(target) === "satchel" ? "satchel" : "other";
  } catch (error) {
    return error instanceof Deno.errors.NotFound ? "nobody" : "other";
  }
}
