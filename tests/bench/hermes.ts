import assert from "node:assert/strict";
import { join } from "node:path";
import { readLines } from "../../src/core/json_lines.ts";
import { startModel } from "../fakes/model.ts";
import { setUpHermes } from "../support/hermes.ts";
import { Machine } from "../support/machine.ts";
import { HERMES, PYTHON } from "../support/needs.ts";
import { compare, timed } from "./measure.ts";

const ECHO = `let rest = "";
  for await (const text of Deno.stdin.readable.pipeThrough(new TextDecoderStream())) {
    const lines = (rest + text).split("\\n");
    rest = lines.pop();
    for (const { id, params } of lines.map((line) => JSON.parse(line))) {
      Deno.stdout.writeSync(new TextEncoder().encode(JSON.stringify({ id, result: params }) + "\\n"));
    }
  }`;

export const SPEED = {
  async bridge() {
    using machine = new Machine({ "echo.js": ECHO });
    await setUpHermes(machine);
    const driver = join(import.meta.dirname, "round_trip.py");
    const python = machine.spawn([PYTHON, driver, Deno.execPath(), "run", "echo.js"]);
    const [input, answers] = [python.stdin.getWriter(), readLines(python.stdout, 100)];
    const trial = (kind: string) => async () => {
      await input.write(Buffer.from(`${kind}\n`));
      return Number((await answers.next()).value);
    };
    const sides = { ours: trial("bridge"), theirs: trial("echo") };
    await compare("a bridge round trip from Python, beside a bare echo", { ...sides, target: 3 });
    await input.close();
    await python.status;
  },

  async turn() {
    await using model = startModel(() => "Hello.");
    using installed = new Machine();
    using plain = new Machine();
    for (const machine of [installed, plain]) await setUpHermes(machine, model.url);
    await plain.satchel(["uninstall"]);
    const trial = (machine: Machine) => () =>
      timed(async () =>
        assert.equal((await machine.exec([HERMES, "-z", "Hi"])).stdout.trim(), "Hello.")
      );
    const sides = { ours: trial(installed), theirs: trial(plain) };
    await compare("a Hermes turn with Satchel idle, beside one without", {
      ...sides,
      target: 1.03,
      rounds: 15,
    });
  },
};
