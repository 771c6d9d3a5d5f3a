/** One address's state on disk, and the work that this process is doing on it. */
import { tryLease } from "../core/lease.ts";
import type { Settings } from "../core/settings.ts";
import { statePath, Store } from "../core/store.ts";
import { Inbox } from "./inbox.ts";
import { Meter } from "./meter.ts";
import { MIGRATIONS } from "./migrations.ts";
import { Outbox } from "./outbox.ts";
import { type MailSettings, mailSettings } from "./settings.ts";
import { Turns } from "./turns.ts";

const mailboxes = new Map<string, Mailbox>();

/** The process's one mailbox for this home and address, with its settings brought up to date. */
export function openMailbox(settings: Settings): Mailbox {
  const own = mailSettings(settings);
  const mailbox = mailboxes.getOrInsertComputed(
    `${own.address} ${settings.hermesHome}`,
    () => new Mailbox(settings.hermesHome, own),
  );
  mailbox.settings = own;
  return mailbox;
}

export async function closeMailboxes(): Promise<void> {
  const open = [...mailboxes.values()];
  mailboxes.clear();
  await Promise.all(open.map((mailbox) => mailbox[Symbol.asyncDispose]()));
}

export class Mailbox {
  readonly store: Store;
  readonly meter: Meter = new Meter(this);
  readonly inbox: Inbox = new Inbox(this);
  readonly outbox: Outbox = new Outbox(this);
  readonly turns: Turns = new Turns(this);
  readonly #jobs = new Set<Promise<void>>();
  #alarm?: ReturnType<typeof setTimeout>;
  #closing = false;

  constructor(private readonly hermesHome: string, public settings: MailSettings) {
    this.store = new Store(statePath(hermesHome, "mail.db"), MIGRATIONS);
  }

  get address(): string {
    return this.settings.address;
  }

  get closing(): boolean {
    return this.#closing;
  }

  leasePath(name: string): string {
    return statePath(this.hermesHome, `mail-leases/${name}`);
  }

  /** The sole right, among all processes, to check the server or to send. */
  tryLease(job: "check" | "send"): Deno.FsFile | undefined {
    return tryLease(this.leasePath(`${job}-${encodeURIComponent(this.address)}`));
  }

  /** Lets `work` outlive its caller. What it leaves undone is on disk for the next attempt. */
  inBackground(work: Promise<unknown>): Promise<void> {
    const job: Promise<void> = work
      .then(() => {}, (error) => console.error(`Mail: ${error}`))
      .finally(() => this.#jobs.delete(job));
    this.#jobs.add(job);
    return job;
  }

  /** Runs `work` at `time` if the process is still there. It replaces any earlier alarm. */
  setAlarm(time: number, work: () => Promise<unknown>): void {
    clearTimeout(this.#alarm);
    if (this.#closing) return;
    this.#alarm = setTimeout(() => this.inBackground(work()), Math.max(0, time - Date.now()));
    Deno.unrefTimer(this.#alarm);
  }

  /** Resolves when no background work is running. */
  async idle(): Promise<void> {
    while (this.#jobs.size > 0) await Promise.all(this.#jobs);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closing = true;
    clearTimeout(this.#alarm);
    this.turns[Symbol.dispose]();
    await this.idle();
    this.store[Symbol.dispose]();
  }
}
