import { findHermesHome } from "../core/home.ts";
import { planUninstall } from "../hermes/install.ts";
import { parseFlags } from "./args.ts";
import { carryOut, CHANGE_FLAGS } from "./changes.ts";

export default function uninstall(argv: string[]): number {
  const { values: flags } = parseFlags(argv, CHANGE_FLAGS);
  const home = findHermesHome(flags.profile);
  carryOut({
    home,
    changes: planUninstall(home),
    notes: [],
    done: `Uninstalled from ${home}. Stored state was kept.`,
    unchanged: `Not installed in ${home}. Nothing to change.`,
  }, flags);
  return 0;
}
