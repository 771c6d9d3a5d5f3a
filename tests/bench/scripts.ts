import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { startBackend } from "../support/backend.ts";
import { CACHE, Machine, SATCHEL } from "../support/machine.ts";
import { NODE } from "../support/needs.ts";
import { descendantsOf } from "../support/processes.ts";
import { compare, memoryOf, pause, printRow, timed } from "./measure.ts";

const CSV = `item,amount\n${"rope,2\n".repeat(500)}`;

/** Different each round, so that no cache has seen it. */
const totalPlus = (n: number) =>
  `const rows = require("fs").readFileSync("sales.csv", "utf8").trim().split("\\n").slice(1);
   console.log(rows.reduce((sum, row) => sum + Number(row.split(",")[1]), ${n}));`;

async function scriptBesideNode(title: string, target: number, warm: boolean) {
  using machine = new Machine();
  await using backend = startBackend(machine);
  const trial = (run) => async (round: number) => {
    // No spare can be ready for a working directory that is new.
    const cwd = join(machine.work, warm ? "." : crypto.randomUUID());
    const file = `${crypto.randomUUID()}.js`;
    machine.write({ "sales.csv": CSV, [file]: totalPlus(round) }, cwd);
    await pause(400);
    return timed(async () => assert.equal(await run(file, cwd, round), `${1000 + round}\n`));
  };
  await compare(title, {
    target,
    theirs: trial(async (file, cwd) => (await machine.exec([NODE, file], { cwd })).stdout),
    ours: trial(async (file, cwd, round) => {
      const { details } = await backend.js({ file }, { cwd });
      assert.equal(details.warm, warm && round > 0);
      return details.stdout;
    }),
  });
}

export const SPEED = {
  warm: () => scriptBesideNode("run_javascript on a spare, beside node", 0.33, true),
  cold: () => scriptBesideNode("run_javascript with no spare, beside node", 2.5, false),
  async version() {
    using machine = new Machine();
    await compare("satchel --version, beside node -e 0", {
      target: 1,
      ours: () => timed(() => machine.exec([SATCHEL, "--version"])),
      theirs: () => timed(() => machine.exec([NODE, "-e", "0"])),
    });
  },
  async idle() {
    using machine = new Machine();
    await machine.satchel(["install"]);
    await using backend = startBackend(machine);
    for (const [state, calls] of [["before any script", 0], ["after 20 scripts", 20]]) {
      for (let n = 0; n < calls; n++) await backend.js({ code: "" });
      await pause(3000);
      const [resident, own] = ["VmRSS", "RssAnon"].map((field) => memoryOf(backend.pid, field));
      printRow(
        `an idle backend, ${state}`,
        `${resident} MiB (${own} not shared)`,
        "60 MiB",
        resident <= 60,
      );
    }
  },
};

export const SOAK = {
  async scripts() {
    using machine = new Machine({ "sales.csv": CSV });
    await using backend = startBackend(machine);
    const deadline = Date.now() + 20 * 60_000;
    for (let done = 0; done < 5000 && Date.now() < deadline; done += 1000) {
      let next = 0;
      const ms = await timed(() =>
        Promise.all(Array.from({ length: 32 }, async () => {
          for (let n; (n = next++) < 1000;) {
            const { details, summary } = await backend.js({ code: totalPlus(n) });
            assert.equal(details.stdout, `${1000 + n}\n`, summary);
          }
        }))
      );
      await pause(1000);
      console.log(
        `scripts ${done + 1000}: ${(ms / 1000).toFixed(0)} ms each; backend ${
          memoryOf(backend.pid)
        } MiB,`,
        `${readdirSync(`/proc/${backend.pid}/fd`).length} descriptors,`,
        `${descendantsOf(backend.pid).length} children, ${
          readdirSync(join(CACHE, "scratch")).length
        } scratch folders`,
      );
    }
  },
};
