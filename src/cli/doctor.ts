import { resolve } from "node:path";
import { checkFeatures } from "../app.ts";
import { type Check, failedCheck } from "../core/feature.ts";
import { loadSettings } from "../core/load_settings.ts";
import { checkHermes } from "../hermes/checks.ts";
import { parseFlags, PROFILE_AND_JSON } from "./args.ts";
import { paint, printJson } from "./terminal.ts";

const MARKS = {
  ok: paint("green", "ok  "),
  warn: paint("yellow", "warn"),
  fail: paint("red", "FAIL"),
};

export default async function doctor(argv: string[]): Promise<number> {
  const { values: flags } = parseFlags(argv, { ...PROFILE_AND_JSON, hermes: { type: "string" } });
  const checks = await runChecks(flags.profile, flags.hermes && resolve(flags.hermes));
  const ok = checks.every((check) => check.status !== "fail");
  if (flags.json) printJson({ ok, checks });
  else checks.forEach(printCheck);
  return ok ? 0 : 1;
}

async function runChecks(profile?: string, hermes?: string): Promise<Check[]> {
  try {
    const settings = await loadSettings(profile);
    return (await Promise.all([checkFeatures(settings), checkHermes(settings, hermes)])).flat();
  } catch (error) {
    return [failedCheck("set-up", error)];
  }
}

function printCheck(check: Check): void {
  console.log(`${MARKS[check.status]}  ${check.name}: ${check.detail.replace(/\s+/g, " ")}`);
  if (check.status !== "ok") console.log(`      fix: ${check.fix}`);
}
