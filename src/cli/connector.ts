import { KEY_VARIABLE, loadConnector, parseIdentity } from "../tiny/mod.ts";
import { parseFlags } from "./args.ts";
import { standardLines } from "./relay_flags.ts";

export default async function connector(argv: string[]): Promise<number> {
  parseFlags(argv, {});
  const identity = parseIdentity(Deno.env.get(KEY_VARIABLE));
  await (await loadConnector()).serveConnector(identity, standardLines());
  return 0;
}
