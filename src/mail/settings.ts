import * as z from "zod";
import { pluginSettings, type Settings } from "../core/settings.ts";
import { validate } from "../core/validate.ts";
import { type Account, resolveAccount } from "./account.ts";
import { isAddress } from "./addresses.ts";

export const REQUIRED_VARIABLES = ["AGENTLAIR_API_KEY", "AGENTLAIR_ADDRESS"];

const addressOrDomain = z.string().trim().toLowerCase()
  .transform((entry) => entry.includes("@") ? entry.replace(/^\*@/, "@") : `@${entry}`)
  .refine(
    (entry) => isAddress(entry.replace(/^@/, "x@")),
    "expected an address, or a domain like example.com",
  );

const addressList = z.preprocess(
  (list) => typeof list === "string" ? list.split(/[,\s]+/).filter(Boolean) : list,
  z.array(addressOrDomain).optional(),
);

const schema = z.object({
  mail_allow_senders: addressList,
  mail_allow_recipients: addressList,
  mail_thread_cap: z.coerce.number().int().min(1).default(10),
  mail_requests_per_day: z.coerce.number().int().min(10).default(100),
  mail_poll_seconds: z.coerce.number().min(0).default(60),
  mail_delete_to_reach_older: z.boolean().default(false),
});

export const SETTING_NAMES = Object.keys(schema.shape);

export type MailSettings = Account & z.output<typeof schema>;

export function mailSettings(settings: Settings): MailSettings {
  return {
    ...resolveAccount((name) => settings.env[name]),
    ...validate(schema, pluginSettings(settings), "Mend Satchel's mail settings in config.yaml"),
  };
}
