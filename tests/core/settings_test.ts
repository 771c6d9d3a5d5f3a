import assert from "node:assert/strict";
import { Machine, SECRET } from "../support/machine.ts";

const CONFIG = "plugins:\n  entries:\n    satchel:\n      settings:\n        timeout: ${LIMIT}\n";

async function timeoutOn(machine: Machine, env = {}) {
  const result = await machine.tool("js_runtime_info", {}, { env });
  return result.error ?? result.details.limits.timeout_seconds;
}

Deno.test("references expand from the environment, then from .env, however it was saved", async () => {
  using machine = new Machine();
  const files = [
    "LIMIT=12",
    "\uFEFFLIMIT=12\r\nOTHER=é\r\n",
    '# a comment\n\nexport LIMIT = "12" # seconds\n',
    Buffer.from("\uFEFFLIMIT=12\r\n", "utf16le"),
    Buffer.from("NAME=café\nLIMIT='12'\n", "latin1"),
  ];
  for (const content of files) {
    const config = `\uFEFF${CONFIG.replaceAll("\n", "\r\n")}`;
    machine.write({ ".env": content, "config.yaml": config }, machine.hermesHome);
    assert.equal(await timeoutOn(machine), 12);
  }
  assert.equal(await timeoutOn(machine, { LIMIT: "7" }), 7);
});

Deno.test("broken YAML is reported by line, without quoting it", async () => {
  using machine = new Machine();
  machine.write({ "config.yaml": `a: 1\napi_key: ${SECRET}: x\n` }, machine.hermesHome);
  const error = await timeoutOn(machine);
  assert.match(error, /config\.yaml is not valid YAML at line 2/);
  assert.ok(!error.includes(SECRET));
});
