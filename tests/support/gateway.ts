/**
 * The real `hermes gateway run`, in the rooms of a fake relay.
 *
 * ```ts
 * await setUpHermes(machine, model.url);
 * const { agent, operator } = setUpTiny(machine, relay);
 * await using gateway = await Gateway.start(machine);
 * relay.say(operator, "Hello", { to: agent });
 * ```
 */
import { join } from "node:path";
import { readTextIfPresent, removeIfPresent } from "../../src/core/files.ts";
import { parseJson } from "../../src/core/validate.ts";
import type { FakeRelay } from "../fakes/relay.ts";
import { finish, type Machine } from "./machine.ts";
import { HERMES } from "./needs.ts";
import { commandLine, descendantsOf, eventually, isAlive } from "./processes.ts";

/** Adds an agent and its operator to `relay`, and their settings, with `env`, to the `.env`. */
export function setUpTiny(machine: Machine, relay: FakeRelay, env = {}) {
  const [agent, operator] = [relay.addAgent(), relay.addMember()];
  const variables = {
    TINY_RELAY_URL: relay.url,
    TINY_PRIVATE_KEY: agent.secret,
    TINY_CHANNELS: relay.rules.rooms.join(),
    TINY_HOME_CHANNEL: relay.rules.rooms[0],
    TINY_ALLOWED_USERS: operator.pubkey,
    ...env,
  };
  const before = readTextIfPresent(join(machine.hermesHome, ".env")) ?? "";
  const lines = Object.entries(variables).map(([name, value]) => `${name}=${value}\n`);
  machine.write({ ".env": before + lines.join("") }, machine.hermesHome);
  return { agent, operator };
}

export class Gateway {
  readonly #child: Deno.ChildProcess;
  readonly #ended;
  readonly #stateFile: string;

  /** Resolves once the platform is connected. */
  static async start(machine: Machine, env = {}): Promise<Gateway> {
    const gateway = new Gateway(machine, env);
    try {
      await gateway.reaches("connected");
    } catch (error) {
      throw new Error(`The gateway did not connect:\n${(await gateway.stop("SIGKILL")).stderr}`, {
        cause: error,
      });
    }
    return gateway;
  }

  constructor(machine: Machine, env = {}) {
    this.#stateFile = join(env.HERMES_HOME ?? machine.hermesHome, "gateway_state.json");
    removeIfPresent(this.#stateFile);
    this.#child = machine.spawn([HERMES, "gateway", "run"], {
      env: { PATH: "/usr/bin:/bin", ...env },
    });
    this.#ended = finish(this.#child);
  }

  /** What Hermes reports of the platform: `{state, error_message}`. */
  get status() {
    return parseJson(readTextIfPresent(this.#stateFile) ?? "")?.platforms?.tiny ?? {};
  }

  reaches(state: string) {
    return eventually(`the platform to be ${state}`, () => this.status.state === state);
  }

  /** The pid of the child that runs `satchel <command>`, if there is one. */
  pidOf(command: "connector" | "backend"): number | undefined {
    return descendantsOf(this.#child.pid).find((pid) => commandLine(pid).endsWith(` ${command} `));
  }

  /** Resolves to its exit code and output, once the connector has gone too. */
  async stop(signal: Deno.Signal = "SIGTERM") {
    const connector = this.pidOf("connector");
    if (isAlive(this.#child.pid)) this.#child.kill(signal);
    const ended = await this.#ended;
    await eventually("the connector to end", () => !connector || !isAlive(connector));
    return ended;
  }

  async [Symbol.asyncDispose]() {
    await this.stop("SIGKILL");
  }
}
