import { UserError } from "../core/errors.ts";
import type { ToolContext } from "../core/tool.ts";
import type { Approved } from "./grant.ts";
import { coversHost } from "./hosts.ts";
import type { SandboxSettings } from "./settings.ts";

/** Asks the operator for whatever `wanted` adds to the settings. Throws unless the answer is yes. */
export async function obtainApproval(
  wanted: Approved & { script: string },
  settings: SandboxSettings,
  context: ToolContext,
): Promise<Approved> {
  const { outsideWorkdir = false } = wanted;
  const hosts = [...new Set(wanted.hosts)].filter((host) => !coversHost(settings.allow_net, host))
    .sort();
  const requests = [
    outsideWorkdir && {
      argument: "allow_outside_workdir",
      ability: "read and change files outside the working directory (all but the protected places)",
      setting: "allow_read or allow_write",
    },
    hosts.length > 0 && {
      argument: `allow_net=${hosts.join(",")}`,
      ability: `connect to ${hosts.join(", ")}`,
      setting: "allow_net",
    },
  ].filter((request) => request !== false);
  if (requests.length === 0) return {};

  const list = (field: keyof typeof requests[0]) =>
    requests.map((request) => request[field]).join(" and ");
  const approved = await context.approve({
    reason: `Let ${wanted.script} ${list("ability")}?`,
    key: `run_javascript:${list("argument")}`,
  });
  if (approved) return { outsideWorkdir, hosts };
  throw new UserError(
    `Nothing was run: ${list("argument")} needs the operator's approval, which was not given. ` +
      `The operator can approve it when asked, or grant it with the setting ${list("setting")}.`,
  );
}
