import assert from "node:assert/strict";
import { callThenAnswer, startModel } from "../fakes/model.ts";
import { setUpHermes } from "../support/hermes.ts";
import { finish, Machine, SECRET } from "../support/machine.ts";
import { HERMES, testNeeding } from "../support/needs.ts";
import { descendantsOf, eventually, isAlive, SPINNER, spinnerPid } from "../support/processes.ts";

const test = testNeeding("Hermes");
const chat = (prompt: string, ...flags: string[]) => [HERMES, "chat", "-Q", "-q", prompt, ...flags];

const SALES = {
  "sales.csv": "item,amount\r\nrope,19.50\r\nlamp,120.25\r\nmap,3\r\n",
  "total.js": `const rows = require("fs").readFileSync(process.argv[2], "utf8").trim().split("\\n");
    console.log(rows.slice(1).reduce((sum, row) => sum + Number(row.split(",")[1]), 0));`,
};
const TOTAL = { file: "total.js", args: ["sales.csv"] };
const sayTotal = ([result]) => `The total is ${result.details.stdout}`;

test("hermes chat totals a CSV with a script", async () => {
  using machine = new Machine(SALES);
  await using model = startModel(
    callThenAnswer([{ tool: "run_javascript", args: TOTAL }], sayTotal),
  );
  await setUpHermes(machine, model.url);
  const { code, stdout, stderr } = await machine.exec(chat("Total sales.csv"));
  assert.equal(code, 0, stderr);
  assert.match(stdout, /The total is 142\.75/);
  const offered = model.requests[0].tools.map((tool) => tool.function.name);
  assert.ok(offered.includes("run_javascript") && offered.includes("js_runtime_info"));
});

test("the tool works behind tool search, which newer Hermes always uses", async () => {
  using machine = new Machine(SALES);
  const call = { tool: "tool_call", args: { name: "run_javascript", arguments: TOTAL } };
  await using model = startModel(callThenAnswer([call], sayTotal));
  await setUpHermes(machine, model.url, { tools: { tool_search: { enabled: "on" } } });
  assert.match((await machine.exec(chat("Total sales.csv"))).stdout, /The total is 142\.75/);
});

test("a script runs where the agent's terminal has changed to", async () => {
  using machine = new Machine({ "sub/here.js": "console.log(process.cwd())" });
  await using model = startModel(callThenAnswer([
    { tool: "terminal", args: { command: "cd sub" } },
    { tool: "run_javascript", args: { file: "here.js" } },
  ], (results) => `In ${results[1].details.stdout}`));
  await setUpHermes(machine, model.url);
  const { stdout } = await machine.exec(chat("Go"), { env: { PATH: "/usr/bin:/bin" } });
  assert.ok(stdout.includes(`In ${machine.work}/sub`), stdout);
});

test("with nobody to ask the answer is no, unless the operator passed --yolo", async () => {
  using machine = new Machine();
  const args = { file: `${machine.outside}/secret.js`, allow_outside_workdir: true };
  await using model = startModel(callThenAnswer(
    [{ tool: "run_javascript", args }],
    ([result]) => `Got: ${result.error ?? result.details.stdout}`,
  ));
  await setUpHermes(machine, model.url);
  for (const command of [chat("Go"), [HERMES, "-z", "Go"]]) {
    assert.match((await machine.exec(command)).stdout, /Got: Nothing was run/);
  }
  assert.ok((await machine.exec(chat("Go", "--yolo"))).stdout.includes(`Got: ${SECRET}`));
});

for (const signal of ["SIGKILL", "SIGINT"] as const) {
  testNeeding("Hermes", "Landlock")(
    `no process is left when Hermes gets ${signal} in mid-script`,
    async () => {
      using machine = new Machine();
      const call = { tool: "run_javascript", args: { code: SPINNER, timeout: 600 } };
      await using model = startModel(callThenAnswer([call]));
      await setUpHermes(machine, model.url);
      const hermes = machine.spawn(chat("Spin"));
      const ended = finish(hermes);
      const script = await spinnerPid(machine.work);
      const family = descendantsOf(hermes.pid);
      hermes.kill(signal);
      await ended;
      assert.ok(family.includes(script) && family.length >= 2);
      await eventually("every process to end", () => !family.some(isAlive));
    },
  );
}
