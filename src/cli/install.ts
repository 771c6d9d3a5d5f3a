import { loadSettings } from "../core/load_settings.ts";
import { planInstall } from "../hermes/install.ts";
import { findOriginals } from "../hermes/originals.ts";
import { SHIMS } from "../hermes/shims.ts";
import { confinementGap, probeKernel } from "../sandbox/mod.ts";
import { parseFlags } from "./args.ts";
import { carryOut, CHANGE_FLAGS } from "./changes.ts";

export default async function install(argv: string[]): Promise<number> {
  const { values: flags } = parseFlags(argv, CHANGE_FLAGS);
  const settings = await loadSettings(flags.profile);
  const home = settings.hermesHome;
  const gap = confinementGap(await probeKernel());
  carryOut({
    home,
    changes: await planInstall(home),
    notes: [
      ...findOriginals(settings).map(({ name, advice }) => `Found the plugin ${name}. ${advice}`),
      ...SHIMS.flatMap((shim) => shim.installNotes?.(settings) ?? []),
      ...gap ? [`${gap} The setting require_confinement refuses to run scripts instead.`] : [],
    ],
    done:
      `Installed in ${home}. Restart Hermes to load it; \`satchel doctor\` checks that it works.`,
    unchanged: `Already installed in ${home}. Nothing to change.`,
  }, flags);
  return 0;
}
