import type { HostOptions } from "./types.ts";

/** One plugin's data, as one item of the host's storage so that its size is easy to bound. */
export class PluginStorage {
  constructor(
    private readonly backing: NonNullable<HostOptions["storage"]>,
    private readonly id: string,
    private readonly maxLength: number,
  ) {}

  get #item(): string {
    return `satchel-plugin:${this.id}`;
  }

  read(): Map<string, unknown> {
    return new Map(JSON.parse(this.backing.getItem(this.#item) ?? "[]"));
  }

  /** Sets a key, or with `undefined` deletes it. */
  write(key: string, value: unknown): void {
    const entries = this.read();
    if (value === undefined) entries.delete(key);
    else entries.set(key, value);
    const text = JSON.stringify([...entries]);
    if (value !== undefined && text.length > this.maxLength) {
      throw new Error(`A plugin can store ${this.maxLength} characters at most. Delete some keys.`);
    }
    this.backing.setItem(this.#item, text);
  }
}
