import assert from "node:assert/strict";
import { FakeRelay } from "../fakes/relay.ts";
import { Machine, SATCHEL } from "../support/machine.ts";
import { LineClient } from "./line_client.ts";

/** A relay, its users, and a way to start connectors as the adapter in Hermes does. */
export class Rooms {
  readonly #stack = new AsyncDisposableStack();
  readonly machine = this.#stack.use(new Machine());
  readonly relay = this.#stack.use(new FakeRelay());
  readonly agent = this.relay.addAgent();
  readonly alice = this.relay.addMember();
  readonly bob = this.relay.addMember();
  readonly env = {
    TINY_RELAY_URL: this.relay.url,
    TINY_CHANNELS: "build,ops",
    TINY_ALLOWED_USERS: `${this.alice.pubkey},${this.bob.pubkey}`,
  };

  /** `gateway` names the run of Hermes, and `running` the turns that it still has. */
  async connect({ gateway = "first", running = [], onMessage = (_line, _connector) => {} } = {}) {
    const env = { TINY_PRIVATE_KEY: this.agent.secret };
    const connector = this.#stack.use(
      new Connector(this.machine.spawn([SATCHEL, "connector"], { env })),
    );
    connector.onMessage = (line) => onMessage(line, connector);
    const hermes_home = this.machine.hermesHome;
    await connector.result("open", { protocol: 1, hermes_home, gateway, env: this.env, extra: {} });
    await connector.result("start", { running });
    await connector.next((line) => line.event === "status");
    return connector;
  }

  ask(text: string, options = {}) {
    return this.relay.say(this.alice, text, { to: this.agent, ...options });
  }

  [Symbol.asyncDispose]() {
    return this.#stack.disposeAsync();
  }
}

class Connector extends LineClient {
  async result(method: string, params = {}) {
    const { result, error } = await this.call(method, { call: crypto.randomUUID(), ...params });
    assert.equal(error, undefined);
    return result;
  }

  send(text: string, params = {}) {
    return this.result("send", { room: "build", role: "final", text, ...params });
  }

  /** The texts handed over so far. */
  get texts(): string[] {
    return this.received.filter((line) => line.event === "message").map((line) => line.text);
  }

  handed({ id }) {
    return this.next((line) => line.event === "message" && line.turn === id);
  }

  async finish(event, report = {}) {
    await this.handed(event);
    await this.result("finished", { turn: event.id, delivery: "success", ...report });
  }

  kill(): Promise<number> {
    this.child.kill("SIGKILL");
    return this.ended;
  }
}
