import { serveRpc } from "../tiny/mod.ts";
import { parseGoFlags } from "./args.ts";
import { openRelay, RELAY_FLAGS, standardLines } from "./relay_flags.ts";

export default async function rpc(argv: string[]): Promise<number> {
  using relay = openRelay(parseGoFlags(argv, RELAY_FLAGS).values);
  await serveRpc(relay, standardLines());
  return 0;
}
