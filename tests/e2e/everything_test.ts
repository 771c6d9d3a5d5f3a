import assert from "node:assert/strict";
import { FakeLair } from "../fakes/lair.ts";
import { callThenAnswer, startModel } from "../fakes/model.ts";
import { FakeRelay } from "../fakes/relay.ts";
import { startVault } from "../fakes/vault.ts";
import { UNMETERED } from "../mail/desk.ts";
import { Gateway, setUpTiny } from "../support/gateway.ts";
import { setUpHermes } from "../support/hermes.ts";
import { serve } from "../support/loopback.ts";
import { Machine } from "../support/machine.ts";
import { testNeeding } from "../support/needs.ts";
import { eventually } from "../support/processes.ts";
import { answerCard } from "../tiny/cards.ts";

testNeeding("Hermes")(
  "one turn in a gateway uses rooms, mail, memory, a card and a script",
  async () => {
    using machine = new Machine();
    await using relay = new FakeRelay();
    await using lair = new FakeLair();
    await using vault = startVault();
    await using rates = serve(() => Response.json(3));
    lair.deliver({ subject: "Order", body: "Please quote for 14 lamps." });
    vault.memories.seed("team", "prices", "lamp", "A lamp quote uses the unit price 20.");
    vault.allow("team", ["code_execution"]);

    // The model knows the figures only if the mail and the memory reached it.
    await using model = startModel((request) => {
      const seen = JSON.stringify(request.messages);
      const [quantity, price] = [/quote for (\d+)/, /unit price (\d+)/].map((it) =>
        it.exec(seen)?.[1]
      );
      if (!quantity || !price) return "Not yet";
      const code =
        `console.log(${quantity} * ${price} * await (await fetch("${rates.url}")).json())`;
      const call = { tool: "run_javascript", args: { code, allow_net: [rates.host] } };
      return callThenAnswer([call], ([result]) => `The quote is ${result.details?.stdout}`)(
        request,
      );
    });
    await setUpHermes(machine, model.url, {
      approvals: { mode: "manual", timeout: 300 },
      memory: { provider: "perseus-vault", nudge_interval: 0 },
      plugins: { entries: { satchel: { settings: UNMETERED } } },
      terminal: { cwd: machine.work },
    });
    const services = { ...lair.env, ...vault.env, PERSEUS_VAULT_AUTHORITY_MODE: "enforce" };
    const { agent, operator } = setUpTiny(machine, relay, services);
    await using gateway = await Gateway.start(machine);

    // A turn waits only 2 s for mail or memory, which an overloaded machine can miss once.
    const card = await eventually("a turn that saw both", async () => {
      const { id } = relay.say(operator, "What is the lamp quote?", { to: agent });
      const reply = await relay.next({ "authors": [agent.pubkey], "#e": [id] }, /Not yet|^Approve/);
      return reply.content !== "Not yet" && reply;
    });
    assert.ok(card.content.includes(`connect to ${rates.host}`), card.content);
    assert.deepEqual(rates.paths, []);
    answerCard(relay, operator, card, "once");

    const reply = await relay.next({ authors: [agent.pubkey] }, /The quote is/);
    assert.equal(reply.content.trim(), "The quote is 840");
    assert.deepEqual(vault.authority.actions.map(({ status }) => status), ["action_executed"]);
    assert.ok(!machine.read(`/proc/${gateway.pidOf("backend")}/environ`).includes(agent.secret));
  },
);
