import { invoke } from "../../src/app.ts";
import { authorize, recordOutcome, startSession } from "../../src/vault/service.ts";
import { Machine } from "../support/machine.ts";
import { eventually } from "../support/processes.ts";
import "./deadlines.ts";

/** Somebody who uses the Vault from this process, with a home of their own. */
export class User extends Machine {
  readonly settings;
  /** What they have been asked to approve. */
  readonly questions: string[] = [];

  constructor(env: Record<string, string>, files: Record<string, string> = {}) {
    super(files);
    Object.assign(this.env, env);
    this.settings = { hermesHome: this.hermesHome, env: this.env, config: {} };
  }

  call(verb: string, args: object, session?: string) {
    const { settings, work: cwd } = this;
    const context = { settings, cwd, session, signal: new AbortController().signal };
    return invoke(`perseus_${verb}`, args, context);
  }

  async recalled(query: string): Promise<string[]> {
    const { items, error } = await this.call("recall", { query });
    if (error) throw new Error(error);
    return items.map(({ text }) => text).sort();
  }

  session(id = crypto.randomUUID()) {
    return startSession(this.settings, { id, cwd: this.work });
  }

  authorize(tool: string, args: object, { answer = () => true, ...more } = {}) {
    const request = { tool, argsJson: JSON.stringify(args), callId: "call_1", cwd: this.work };
    return authorize({ ...request, isLocal: true, isAttended: true, ...more }, {
      settings: this.settings,
      signal: new AbortController().signal,
      approve: ({ reason }) => Promise.resolve(this.questions.push(reason) && answer()),
    });
  }

  record(ticket: unknown, result: unknown) {
    return recordOutcome(this.settings, ticket, { resultJson: JSON.stringify(result) });
  }
}

/** Runs git in the machine's working directory, and returns what it prints. */
export async function git(machine: Machine, line: string): Promise<string> {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const env = { PATH: Deno.env.get("PATH") };
  const { code, stdout, stderr } = await machine.exec(["git", ...identity, ...line.split(" ")], {
    env,
  });
  if (code !== 0) throw new Error(stderr);
  return stdout.trim();
}

/** Sends what a session that has ended had no time to. */
export function sendWaiting(machine: Machine, env = {}) {
  return eventually("the outbox to empty", async () => {
    const { stdout } = await machine.satchel(["memory", "status", "--json"], { env });
    return JSON.parse(stdout).waiting === 0;
  });
}
