import { loadSettings } from "../core/load_settings.ts";
import { loadVault, oneLine, type Status } from "../vault/mod.ts";
import { parseFlags, PROFILE_AND_JSON } from "./args.ts";
import { columns, paint, printJson } from "./terminal.ts";

export async function status(argv: string[]): Promise<number> {
  const { values: flags } = parseFlags(argv, PROFILE_AND_JSON);
  const status = await (await loadVault()).statusOf(await loadSettings(flags.profile), Deno.cwd());
  if (flags.json) printJson(status);
  else console.log(columns(rowsOf(status)));
  return status.fault === null ? 0 : 1;
}

function rowsOf(status: Status): [string, string][] {
  const { fault, bank, waiting_for_another_url: elsewhere } = status;
  return [
    ["Vault", `${status.url} (from ${status.url_source})`],
    ["State", fault === null ? paint("green", "it answers") : paint("red", fault)],
    ["Bank", bank ? `${bank.name ?? "unnamed"} (from ${bank.file})` : "none"],
    ["Workspace", status.workspace || "global"],
    ["Authority", status.authority_mode],
    ["Waiting", `${status.waiting}${elsewhere > 0 ? `, and ${elsewhere} for another URL` : ""}`],
    ["Sent to review", String(status.held_for_review)],
    ...status.refused.map(({ job, reason }): [string, string] => {
      const what = job.kind === "receipt" ? job.verb : `${job.kind} ${job.category} ${job.key}`;
      return ["Refused", oneLine(`${what}: ${reason}`)];
    }),
  ];
}
