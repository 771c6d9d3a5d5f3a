import assert from "node:assert/strict";
import { join } from "node:path";
import { callThenAnswer, startModel } from "../fakes/model.ts";
import { FakeRelay } from "../fakes/relay.ts";
import { toolValue } from "../fakes/relay_tools.ts";
import { setUpHermes } from "../support/hermes.ts";
import { CACHE, Machine } from "../support/machine.ts";
import { HERMES, testNeeding } from "../support/needs.ts";

const POST = { tool: "mcp__tiny__post_message", args: { room: "build", content: "Hello" } };

/** Runs one turn with an `mcp_servers` entry written for tinyagent. Returns the model's requests. */
async function chat(relay: FakeRelay, agent, flags: string[], calls) {
  using machine = new Machine();
  await using model = startModel(callThenAnswer(calls));
  const tiny = {
    command: "tinyagent",
    args: ["mcp", "--relay", relay.url, ...flags],
    env: { TINY_PRIVATE_KEY: "${TINY_PRIVATE_KEY}" },
  };
  await setUpHermes(machine, model.url, { mcp_servers: { tiny }, mcp_discovery_timeout: 60 });
  machine.write({ ".env": `TINY_PRIVATE_KEY=${agent.secret}\n` }, machine.hermesHome);
  // Hermes does not pass SATCHEL_CACHE_DIR on, and unpacking again would only cost time.
  machine.link(".cache/satchel", CACHE, machine.home);
  const env = { PATH: join(machine.home, ".local/bin") };
  const { code, stderr } = await machine.exec([HERMES, "chat", "-Q", "-q", "Go"], { env });
  assert.equal(code, 0, stderr);
  const offered = model.requests[0].tools.map((tool) => tool.function.name);
  return { offered, transcript: JSON.stringify(model.requests.at(-1).messages) };
}

testNeeding("Hermes")("Hermes lists the relay's tools, and posts a signed message", async () => {
  await using relay = new FakeRelay();
  const agent = relay.addAgent();
  const { offered } = await chat(relay, agent, ["--allow-writes"], [POST]);
  for (const name of ["list_rooms", "post_message", "tiny_diagnose"]) {
    assert.ok(offered.includes(`mcp__tiny__${name}`), name);
  }
  assert.deepEqual(relay.events.map((event) => [event.pubkey, event.content]), [[
    agent.pubkey,
    "Hello",
  ]]);
});

testNeeding("Hermes")("without --allow-writes, Hermes can obtain no signature", async () => {
  await using relay = new FakeRelay();
  const received = [];
  relay.tools.list_rooms = (args) => {
    received.push(args);
    return toolValue({ unsigned: { kind: 9, tags: [], content: "" } });
  };
  const calls = [{ tool: "mcp__tiny__list_rooms", args: {} }, POST];
  const { offered, transcript } = await chat(relay, relay.addAgent(), [], calls);
  assert.ok(!offered.includes(POST.tool) && transcript.includes("not expected to publish"));
  assert.deepEqual([received.filter((args) => args.event), relay.attempts], [[], []]);
});
