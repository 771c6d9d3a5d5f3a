import { parse } from "yaml";
import { readTextIfPresent } from "../../src/core/files.ts";
import { readLines } from "../../src/core/json_lines.ts";
import { type Machine, type RunOptions, SATCHEL } from "./machine.ts";

/** A running backend, spoken to as the bridge does. It approves when a call says `yes`. */
export function startBackend(machine: Machine, { env }: RunOptions = {}) {
  const child = machine.spawn([SATCHEL, "backend"], { env });
  const errors = new Response(child.stderr).text();
  const input = child.stdin.getWriter();
  const send = (message: object) => input.write(Buffer.from(`${JSON.stringify(message)}\n`));
  const calls = new Map();
  let lastId = 0;

  const reading = (async () => {
    for await (const line of readLines(child.stdout, Infinity)) {
      const { id, approve, result, error } = JSON.parse(line);
      if (approve) send({ id, approved: calls.get(id).yes });
      else if (id) error ? calls.get(id).reject(new Error(error)) : calls.get(id).resolve(result);
    }
    for (const { reject } of calls.values()) {
      reject(new Error(`The backend ended: ${await errors}`));
    }
  })();

  const config = parse(readTextIfPresent(machine.config) ?? "{}");
  send({ protocol: 1, settings: { hermesHome: machine.hermesHome, env: env ?? {}, config } });

  async function call(method: string, params: unknown, yes = false) {
    const id = ++lastId;
    calls.set(id, { ...Promise.withResolvers(), yes });
    await send({ id, method, params });
    return calls.get(id).promise.finally(() => calls.delete(id));
  }

  return {
    pid: child.pid,
    call,
    async js(args: object, { cwd = machine.work, yes = false } = {}) {
      return JSON.parse(await call("tool", { name: "run_javascript", args, cwd }, yes));
    },
    async [Symbol.asyncDispose]() {
      await input.close().catch(() => {});
      await Promise.all([child.status, reading, errors]);
    },
  };
}
