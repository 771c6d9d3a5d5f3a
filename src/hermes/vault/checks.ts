import type { Check } from "../../core/feature.ts";
import { type Settings, valueAt } from "../../core/settings.ts";
import { authorityMode, hasToken, PROVIDER_NAME, TOKEN_VARIABLE } from "../../vault/mod.ts";
import type { LoadedHermes } from "../shim.ts";
import { ownerOfFolder, providerFolder } from "./provider_folder.ts";

const SELECT = `Run \`hermes memory setup ${PROVIDER_NAME}\` to make it Hermes's memory provider.`;

export function installNotes(settings: Settings): string[] {
  const home = settings.hermesHome;
  if (ownerOfFolder(home) === "another") {
    return [`Found the plugin ${PROVIDER_NAME}. It was left as it is. ${howToSwitch(home)}`];
  }
  return hasToken(settings) && !isSelected(settings) ? [`Found a Perseus Vault. ${SELECT}`] : [];
}

export function checkProvider(settings: Settings, hermes: LoadedHermes | undefined): Check[] {
  return [...checkSelection(settings), ...checkGuard(settings, hermes)];
}

function checkSelection(settings: Settings): Check[] {
  const name = "memory provider";
  const owner = ownerOfFolder(settings.hermesHome);
  if (owner === "another") {
    const detail = `${PROVIDER_NAME} is the original plugin, not Satchel's`;
    return [{ name, status: "warn", detail, fix: howToSwitch(settings.hermesHome) }];
  }
  if (!isSelected(settings)) {
    const detail = "the Vault is set up, but Hermes does not use it for memory";
    return hasToken(settings) ? [{ name, status: "warn", detail, fix: SELECT }] : [];
  }
  if (owner === "nobody") {
    return [{ name, status: "fail", detail: "it is not installed", fix: "Run `satchel install`." }];
  }
  if (!hasToken(settings)) {
    const fix = `Set ${TOKEN_VARIABLE} in the home's .env, or run \`hermes memory setup\`.`;
    return [{ name, status: "fail", detail: `${PROVIDER_NAME} has no token`, fix }];
  }
  return [{ name, status: "ok", detail: `${PROVIDER_NAME} is active` }];
}

function checkGuard(settings: Settings, hermes: LoadedHermes | undefined): Check[] {
  const name = "authority guard";
  const mode = authorityMode(settings);
  if (mode === "off") return [];
  if (hermes?.registered.middleware) return [{ name, status: "ok", detail: "Hermes loaded it" }];
  return [{
    name,
    status: mode === "shadow" ? "warn" : "fail",
    detail: "Hermes did not load it, so tools run unchecked",
    fix: "Run `satchel install`, and mend the faults above.",
  }];
}

function isSelected({ config }: Settings): boolean {
  return valueAt(config, "memory", "provider") === PROVIDER_NAME;
}

function howToSwitch(home: string): string {
  return `To switch to Satchel's provider, move ${providerFolder(home)} out of plugins/ and run ` +
    "`satchel install` again. Your settings and memories carry over.";
}
