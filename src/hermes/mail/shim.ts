/** Ties mail to Hermes's turns. `bridge/mail.py` forwards the hooks. */
import * as z from "zod";
import { type Settings, valueAt } from "../../core/settings.ts";
import { CONTEXT_LIMIT_PATH, loadMail, mail } from "../../mail/mod.ts";
import type { Shim } from "../shim.ts";

/** Hermes swaps longer context for a preview. */
const CONTEXT_CHARS = 10_000;
const PLATFORMS_WITHOUT_MAIL = ["subagent", "curator"];

const beginning = z.object({
  turn: z.string(),
  session: z.string(),
  platform: z.string(),
  /** Hermes drops the context of a turn whose message has images. */
  takes_context: z.boolean(),
});

const ending = z.object({
  receipt: z.object({
    turn: z.string(),
    shown: z.array(z.number()),
    reported: z.array(z.number()),
    patienceMs: z.number(),
  }),
  completed: z.boolean(),
});

let loaded: ReturnType<typeof loadMail> | undefined;

export const mailShim: Shim = {
  name: "mail",
  registration: { required_variables: mail.requiredVariables },
  methods: {
    async begin(params, { settings }) {
      const { turn: id, session, platform, takes_context } = beginning.parse(params);
      const getsMail = takes_context && !PLATFORMS_WITHOUT_MAIL.includes(platform);
      const { beginTurn, openMailbox } = await (loaded ??= loadMail());
      const turn = { id, session, getsMail };
      return await beginTurn(openMailbox(settings), turn, contextLimit(settings));
    },
    async end(params, { settings }) {
      const { receipt, completed } = ending.parse(params);
      const { endTurn, openMailbox } = await (loaded ??= loadMail());
      await endTurn(openMailbox(settings), receipt, { completed });
    },
  },
  original: {
    name: "agentlair",
    advice: "Its send_agentlair_message has the same name as Satchel's. " +
      "Run `hermes plugins disable agentlair`; AGENTLAIR_API_KEY and AGENTLAIR_ADDRESS carry over.",
  },
  async close() {
    await (await loaded)?.closeMailboxes();
  },
};

function contextLimit({ config }: Settings): number {
  const chosen = Number(valueAt(config, ...CONTEXT_LIMIT_PATH));
  return chosen > 0 ? Math.min(chosen, CONTEXT_CHARS) : CONTEXT_CHARS;
}
