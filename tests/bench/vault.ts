import assert from "node:assert/strict";
import { startVault } from "../fakes/vault.ts";
import { startBackend } from "../support/backend.ts";
import { serve } from "../support/loopback.ts";
import { Machine } from "../support/machine.ts";
import { compare, pause, timed } from "./measure.ts";

export const SPEED = {
  async prefetch() {
    using machine = new Machine();
    await using vault = startVault({ delayMs: 100 });
    await using slow = serve(() => pause(100).then(() => new Response()));
    await using backend = startBackend(machine, { env: vault.env });
    vault.memories.seed("team", "ops", "deploys", "Deploys are on Friday");
    const place = { id: "bench", cwd: machine.work, platform: "cli", agentContext: "primary" };
    await backend.call("vault.start", { place });
    await compare("prefetch from a Vault that takes 100 ms, beside one round trip", {
      target: 1.3,
      ours: () =>
        timed(async () =>
          assert.match(await backend.call("vault.prefetch", { place, query: "deploys" }), /Friday/)
        ),
      theirs: () => timed(async () => (await fetch(slow.url)).text()),
    });
  },
};
