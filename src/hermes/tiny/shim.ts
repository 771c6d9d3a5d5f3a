import { valueAt } from "../../core/settings.ts";
import type { Shim } from "../shim.ts";
import { linkProblem, planLink, planLinkRemoval } from "./link.ts";

/** Read by `bridge/tiny.py`. */
const REGISTRATION = {
  protocol: 1,
  /** Sent to the connector as settings. The key is not: it goes only into its environment. */
  variables: [
    ...["TINY_RELAY_URL", "TINY_CHANNELS", "TINY_HOME_CHANNEL"],
    ...["TINY_ALLOWED_USERS", "TINY_REQUIRE_MENTION"],
  ],
  /** All of the gateway's environment that the connector gets. The last two find its own files. */
  passed_variables: [
    ...["PATH", "HOME", "TMPDIR"],
    ...["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"],
    ...["XDG_CACHE_HOME", "SATCHEL_CACHE_DIR"],
  ],
  platform: {
    name: "tiny",
    label: "Tiny",
    required_env: ["TINY_RELAY_URL", "TINY_PRIVATE_KEY"],
    install_hint: "Set TINY_RELAY_URL and TINY_PRIVATE_KEY, then run `satchel doctor`.",
    allowed_users_env: "TINY_ALLOWED_USERS",
    cron_deliver_env_var: "TINY_HOME_CHANNEL",
    platform_hint: "You are in a room on a Tiny relay. Write Markdown. To attach a file, put " +
      "MEDIA:/absolute/path in your reply. A reply notifies nobody; to notify someone, write @ " +
      "followed by their 64-digit public key.",
  },
};

export const tinyShim: Shim = {
  name: "tiny",
  registration: REGISTRATION,
  methods: {},
  original: {
    name: "tinyagent",
    advice: "It registers the same platform as Satchel. Stop the gateway and run " +
      "`hermes plugins disable tinyagent`; its TINY_* settings and its cursor carry over.",
  },
  planInstall: planLink,
  planUninstall: planLinkRemoval,
  installNotes({ env, config }) {
    const usesTiny = env.TINY_PRIVATE_KEY ||
      JSON.stringify(valueAt(config, "mcp_servers") ?? {}).includes("tinyagent");
    const problem = usesTiny && linkProblem();
    return problem ? [problem] : [];
  },
  async check(settings) {
    const platform = valueAt(settings.config, "platforms", "tiny");
    const relayUrl = valueAt(platform, "extra", "relay_url") || settings.env.TINY_RELAY_URL;
    if (!relayUrl || valueAt(platform, "enabled") === false) return [];
    return await (await import("../../tiny/mod.ts")).checkRooms(settings);
  },
};
