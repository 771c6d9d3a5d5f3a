import { UserError } from "../core/errors.ts";
import { loadSettings } from "../core/load_settings.ts";
import { serveMcp, type ToolSource } from "../mcp/server.ts";
import { Facade, splitList } from "../tiny/mod.ts";
import { parseGoFlags } from "./args.ts";
import { openRelay, RELAY_FLAGS } from "./relay_flags.ts";
import { isTinyagent } from "./tinyagent.ts";

const FLAGS = { ...RELAY_FLAGS, "tools": "", "allow-writes": false, "toolsets": "", "profile": "" };

export default async function mcp(argv: string[]): Promise<number> {
  const { values: flags } = parseGoFlags(argv, FLAGS);
  const wantsRelay = isTinyagent() || flags.relay || flags.tools || flags["allow-writes"];
  const sources: ToolSource[] = [];
  if (flags.toolsets || !wantsRelay) sources.push(await ownTools(flags));
  if (wantsRelay) {
    const tools = flags.tools.trim() ? splitList(flags.tools) : undefined;
    const exposure = { tools, allowWrites: flags["allow-writes"] };
    sources.push(new Facade(openRelay(flags), exposure, console.error));
  }
  await serveMcp(wantsRelay && !flags.toolsets ? "tinyagent" : "satchel", sources);
  return 0;
}

async function ownTools(flags: typeof FLAGS): Promise<ToolSource> {
  const names = splitList(flags.toolsets || "js");
  if (names.length === 0) throw new UserError("--toolsets names no toolset. Try js.");
  const { toolsets } = await import("../mcp/toolsets.ts");
  const settings = await loadSettings(flags.profile || undefined);
  delete settings.env[flags["key-env"]];
  return toolsets(names, settings);
}
