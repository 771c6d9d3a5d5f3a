import { sha256 } from "../core/digest.ts";
import { redact } from "../core/redact.ts";
import type { Settings } from "../core/settings.ts";
import { statePath, type Store } from "../core/store.ts";
import { authorityMode } from "./authority/settings.ts";
import { VaultClient } from "./client.ts";
import { openDatabase } from "./database.ts";
import { sendForget } from "./forget.ts";
import { Holders } from "./holders.ts";
import type { Job, Outcome } from "./jobs.ts";
import { type Lane, Outbox } from "./outbox.ts";
import { sendRemember } from "./remember.ts";
import { Sender } from "./sender.ts";
import { addressOf, type VaultSettings, vaultSettings } from "./settings.ts";

/** One Vault as this process knows it: the connection, and the writes on their way there. */
export class Vault {
  readonly address: string;
  readonly client: VaultClient;
  readonly outbox: Outbox;
  readonly holders: Holders;
  readonly memories: Sender;
  readonly receipts: Sender;

  constructor(
    readonly settings: VaultSettings,
    readonly store: Store,
    /** Whether a bank may be written to only under an authority manifest. */
    readonly isEnforcing: boolean,
  ) {
    this.address = addressOf(settings.url);
    this.client = new VaultClient(settings);
    this.outbox = new Outbox(store, this.address);
    this.holders = new Holders(this.client, store, this.address);
    this.memories = this.#senderOf("memory");
    this.receipts = this.#senderOf("receipts");
  }

  withoutSecrets(text: string): string {
    const { token, admissionKey, ledger } = this.settings;
    return redact(text.toWellFormed(), [token, admissionKey, ledger?.key]);
  }

  /** Sends all that waits, and says what stopped it, if anything did. It never rejects. */
  async drain(): Promise<string | undefined> {
    const [memories, receipts] = await Promise.all([this.memories.drain(), this.receipts.drain()]);
    return memories ?? receipts;
  }

  #senderOf(lane: Lane): Sender {
    const lease = `vault-${lane}-${sha256(this.address).slice(0, 16)}.lock`;
    return new Sender({
      outbox: this.outbox,
      lane,
      leasePath: statePath(this.settings.hermesHome, lease),
      send: (job, signal) => this.#send(job, signal),
    });
  }

  async #send(job: Job, signal: AbortSignal): Promise<Outcome> {
    if (job.kind === "remember") return await sendRemember(this, job, signal);
    if (job.kind === "forget") return await sendForget(this, job, signal);
    await this.client.call(job.verb, job.args, signal);
    return { status: "stored", detail: "Recorded." };
  }
}

const stores = new Map<string, Store>();
const vaults = new Map<string, Vault>();

/** The Vault that `settings` name. Nothing connects until it is first called. */
export function openVault(settings: Settings): Vault {
  const resolved = vaultSettings(settings);
  const isEnforcing = authorityMode(settings) === "enforce";
  return vaults.getOrInsertComputed(JSON.stringify([resolved, isEnforcing]), () => {
    const store = stores.getOrInsertComputed(resolved.hermesHome, openDatabase);
    return new Vault(resolved, store, isEnforcing);
  });
}
