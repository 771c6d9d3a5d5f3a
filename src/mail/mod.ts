/** An AgentLair inbox and outbox that lose nothing in a crash. `client.ts` is the bare API. */
import type { Feature } from "../core/feature.ts";
import { REQUIRED_VARIABLES, SETTING_NAMES } from "./settings.ts";
import { mailDrop, readMessages, sendMessage } from "./tools.ts";

export type { Summary } from "./reading.ts";
export type { OutboxEntry } from "./sending.ts";

export function loadMail(): Promise<typeof import("./service.ts")> {
  return import("./service.ts");
}

/** Where config.yaml limits how much text may be added to a turn. */
export const CONTEXT_LIMIT_PATH = ["hooks", "output_spill", "max_chars"];

export const mail: Feature = {
  name: "mail",
  tools: [sendMessage, mailDrop, readMessages],
  toolset: "communication",
  settingNames: SETTING_NAMES,
  configPaths: [CONTEXT_LIMIT_PATH],
  variables: [...REQUIRED_VARIABLES, "AGENTLAIR_BASE_URL"],
  requiredVariables: REQUIRED_VARIABLES,
  async check(settings) {
    if (!REQUIRED_VARIABLES.some((name) => settings.env[name])) return [];
    const { checkMailbox, openMailbox } = await loadMail();
    return await checkMailbox(openMailbox(settings));
  },
};
