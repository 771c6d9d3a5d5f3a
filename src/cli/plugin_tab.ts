/** `satchel plugin install` and `satchel plugin remove`. */
import { UsageError, UserError } from "../core/errors.ts";
import { findHermesHome } from "../core/home.ts";
import { validate } from "../core/validate.ts";
import { installedManifest, planTab, planTabRemoval, tabName } from "../hermes/dashboard_tab.ts";
import { describePermissions, idSchema, type Manifest, openPackage } from "../webplugin/mod.ts";
import { parseFlags } from "./args.ts";
import { carryOut, CHANGE_FLAGS } from "./changes.ts";
import { columns } from "./terminal.ts";

export async function install(argv: string[]): Promise<number> {
  const options = { ...CHANGE_FLAGS, yes: { type: "boolean", short: "y" } } as const;
  const { values: flags, positionals: [file] } = parseFlags(argv, options, 1);
  if (file === undefined) throw new UsageError("Name the .hpkg file to install.");
  const guest = await openPackage(file);
  const { id, name, version, permissions } = guest.manifest;
  const home = findHermesHome(flags.profile);
  const changes = await planTab(home, guest);

  const asks = permissions.length > 0
    ? `these permissions:\n${columns(describePermissions(guest.manifest))}`
    : "no permission.";
  (flags.json ? console.error : console.log)(`${name} ${version} asks for ${asks}`);
  if (!flags.yes && !flags["dry-run"]) obtainConsent(guest.manifest, installedManifest(home, id));
  carryOut({
    home,
    changes,
    notes: [],
    done: `Installed. Start or restart \`hermes dashboard\`; the tab is at /${tabName(id)}.`,
    unchanged: "Already installed. Nothing to change.",
  }, flags);
  return 0;
}

/** Without a terminal, running the command is consent enough, but not to more than before. */
function obtainConsent(wanted: Manifest, installed: Manifest | undefined): void {
  const rights = (manifest?: Manifest) =>
    new Set([...manifest?.permissions ?? [], ...manifest?.origins ?? []]);
  const added = [...rights(wanted).difference(rights(installed))];
  if (added.length === 0) return;
  if (Deno.stdin.isTerminal()) {
    if (!confirm("Install it?")) throw new UserError("Nothing was installed.");
  } else if (installed) {
    throw new UserError(`This version also wants ${added.join(", ")}. Pass --yes to agree.`);
  }
}

export function remove(argv: string[]): number {
  const { values: flags, positionals: [named] } = parseFlags(argv, CHANGE_FLAGS, 1);
  if (named === undefined) throw new UsageError("Name the id of the plugin to remove.");
  const id = validate(idSchema, named, "That is not a plugin's id");
  const home = findHermesHome(flags.profile);
  const changes = planTabRemoval(home, id);
  if (changes.length === 0) {
    throw new UserError(
      `No plugin ${id} is installed. \`hermes plugins list\` shows each as hpkg-ID.`,
    );
  }
  const done = "Removed. What it stored stays in your browser.";
  carryOut({ home, changes, notes: [], done, unchanged: done }, flags);
  return 0;
}
