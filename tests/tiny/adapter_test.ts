import assert from "node:assert/strict";
import { Machine } from "../support/machine.ts";
import { PYTHON, testNeeding } from "../support/needs.ts";

testNeeding("Hermes")(
  "a connector that keeps dying is restarted after 1 s, doubling to 30 s",
  async () => {
    using machine = new Machine();
    const env = {
      PYTHONPATH: `${import.meta.dirname}/../../src/hermes`,
      PYTHONDONTWRITEBYTECODE: "1",
    };
    const { stdout, stderr } = await machine.exec([
      PYTHON,
      `${import.meta.dirname}/restart_waits.py`,
    ], { env });
    assert.equal(stdout.trim(), "[1.0, 2.0, 4.0, 8.0, 16.0, 30.0, 30.0]", stderr);
  },
);
