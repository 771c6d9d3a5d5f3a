import assert from "node:assert/strict";
import { join } from "node:path";
import { stringify } from "yaml";
import type { Machine } from "./machine.ts";

/** Sets up real Hermes to talk to a scripted model and to nothing else, then installs Satchel. */
export async function setUpHermes(machine: Machine, modelUrl = "http://127.0.0.1:1", extra = {}) {
  const config = {
    model: {
      provider: "custom",
      default: "scripted",
      base_url: `${modelUrl}/v1`,
      api_key: "unused",
      context_length: 128_000,
    },
    agent: { api_max_retries: 1 },
    approvals: { mode: "manual", timeout: 2 },
    auxiliary: { title_generation: { enabled: false } },
    curator: { enabled: false },
    memory: { nudge_interval: 0 },
    model_catalog: { enabled: false },
    security: { tirith_enabled: false, allow_lazy_installs: false },
    skills: { creation_nudge_interval: 0 },
    ...extra,
  };
  // Fresh caches stop the update check and the download of the model catalogue.
  machine.write({
    "config.yaml": stringify(config),
    ".update_check": JSON.stringify({ ts: Date.now() / 1000, behind: 0, rev: null, ver: "0.19.0" }),
    "models_dev_cache.json": JSON.stringify({ custom: { models: {} } }),
  }, machine.hermesHome);
  Object.assign(machine.env, {
    PATH: "",
    LANG: "C.UTF-8",
    HERMES_GATEWAY_LOCK_DIR: join(machine.root, "locks"),
    // Whatever else Hermes tries to fetch goes to a closed port on loopback.
    HTTPS_PROXY: "http://127.0.0.1:1",
    NO_PROXY: "127.0.0.1,localhost",
  });
  const { code, stderr } = await machine.satchel(["install"]);
  assert.equal(code, 0, stderr);
}
