/** A mailbox in this process, a fake server, and a clock that a test can move. */
import { invoke } from "../../src/app.ts";
import { beginTurn, endTurn } from "../../src/mail/conversation.ts";
import { closeMailboxes, openMailbox } from "../../src/mail/mailbox.ts";
import { FakeLair, type LairOptions } from "../fakes/lair.ts";
import { Machine } from "../support/machine.ts";

export const UNMETERED = { mail_requests_per_day: 1e9, mail_poll_seconds: 0 };
export const LETTER = { to: "bob@example.com", subject: "Hello", text: "Hi" };

/** The numbers `n` of the fake's `Subject n` lines in a text. */
export function numbersIn(text: string): number[] {
  return [...text.matchAll(/^Subject: Subject (\d+)$/gm)].map(([, n]) => Number(n));
}

export function range(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

export class Desk {
  readonly machine = new Machine();
  readonly lair: FakeLair;
  readonly #realNow = Date.now;
  #now = Date.parse("2030-01-01T00:10:00Z");
  #turns = 0;

  constructor(readonly own: Record<string, unknown> = {}, options?: LairOptions) {
    Date.now = () => this.#now;
    this.lair = new FakeLair(options);
  }

  get settings() {
    const config = { plugins: { entries: { satchel: { settings: this.own } } } };
    return { hermesHome: this.machine.hermesHome, env: this.lair.env, config };
  }

  get mailbox() {
    return openMailbox(this.settings);
  }

  pass(minutes: number): void {
    this.#now += minutes * 60_000;
  }

  async begin(session = "chat", { getsMail = true, maxChars = 10_000 } = {}) {
    const turn = { id: `turn-${++this.#turns}`, session, getsMail };
    const opening = await beginTurn(this.mailbox, turn, maxChars);
    const end = async (completed = true) => {
      await endTurn(this.mailbox, opening.receipt, { completed });
      await this.mailbox.idle();
    };
    return { ...opening, numbers: numbersIn(opening.context), end };
  }

  /** Lets any check that is due finish, however loaded the machine, and shows nothing for good. */
  async catchUp(): Promise<void> {
    await (await this.begin("catching up")).end(false);
  }

  /** One whole turn. Returns what the model was shown. */
  async turn(): Promise<string> {
    await this.catchUp();
    const { context, end } = await this.begin();
    await end();
    return context;
  }

  /** Runs turns until one shows no mail. */
  async drain(): Promise<string[]> {
    const contexts = [];
    for (let text; (text = await this.turn()).includes("<<<mail");) contexts.push(text);
    return contexts;
  }

  // deno-lint-ignore no-explicit-any
  tool(name: string, args: object, session?: string): Promise<any> {
    const { signal } = new AbortController();
    const approve = () => Promise.resolve(false);
    return invoke(name, args, { cwd: "/", settings: this.settings, session, signal, approve });
  }

  send(args: object = {}, session?: string) {
    return this.tool("send_agentlair_message", { ...LETTER, ...args }, session);
  }

  read(args: object = {}, session?: string) {
    return this.tool("read_agentlair_mail", args, session);
  }

  /** Drops every lease and all that is in memory, as the death of the process would. */
  restart(): Promise<void> {
    return closeMailboxes();
  }

  async [Symbol.asyncDispose]() {
    await this.lair[Symbol.asyncDispose]();
    await closeMailboxes();
    Date.now = this.#realNow;
    this.machine[Symbol.dispose]();
  }
}
