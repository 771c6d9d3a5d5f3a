import { valueAt } from "../../core/settings.ts";
import type { Shim } from "../shim.ts";
import { linkProblem, planLink, planLinkRemoval } from "./link.ts";

export const tinyShim: Shim = {
  name: "tiny",
  registration: {},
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
};
