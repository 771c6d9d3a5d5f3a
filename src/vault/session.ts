/** One conversation's view of memory. Its bank is settled when it is first used. */
import { deadline, unlessAborted } from "../core/deadline.ts";
import type { ToolResult } from "../core/tool.ts";
import { type Bank, findBank } from "./bank.ts";
import { keyHash } from "./canonical.ts";
import type { Outcome } from "./jobs.ts";
import { recordServed } from "./ledger.ts";
import { type Memory, MIRROR_CATEGORY } from "./memories.ts";
import * as notes from "./notes.ts";
import { Prefetcher } from "./prefetch.ts";
import { search } from "./search.ts";
import type { Message } from "./sentences.ts";
import { clip, head } from "./text.ts";
import type { Vault } from "./vault.ts";

const TOOL_MS = 20_000;
const BRIEF_MS = 2000;
const MAX_KNOWN = 200;
const RECALLED_LENGTH = 4000;

const FAILURES: Outcome["status"][] = ["refused", "not_found", "cancelled"];

interface Fact {
  content: string;
  category?: string;
  key?: string;
  tags?: string[];
  supersedes?: string;
}

export class Session {
  readonly bank?: Bank;
  readonly workspace: string;
  readonly #prefetcher: Prefetcher;
  readonly #known = new Set<string>();

  constructor(readonly vault: Vault, readonly id: string, cwd: string) {
    this.bank = findBank(cwd);
    this.workspace = this.bank?.workspace ?? vault.settings.workspace;
    this.#prefetcher = new Prefetcher(vault, this.workspace);
  }

  async remember(fact: Fact, signal: AbortSignal): Promise<ToolResult> {
    const { vault } = this;
    const summary = vault.withoutSecrets(fact.content);
    const category = fact.category || "general";
    const key = fact.key || `fact-${keyHash(summary)}`;
    const supersedes = fact.supersedes || undefined;
    const { id } = vault.outbox.add({
      kind: "remember",
      category,
      key,
      workspace: this.#workspaceOf(category),
      body: { summary },
      tags: (fact.tags ?? []).map((tag) => vault.withoutSecrets(tag)),
      // A correction is much like what it corrects, and must not be merged into it.
      distinct: Boolean(fact.key || supersedes),
      supersedes,
    });
    this.keepFromNotes(summary);
    const outcome = await vault.memories.outcomeOf(id, deadline(TOOL_MS, signal));
    const redacted = summary !== fact.content.toWellFormed();
    return { ...resultOf(outcome), category, key, ...redacted && { redacted } };
  }

  async recall(
    { query, limit, category }: { query: string; limit?: number; category?: string },
    signal: AbortSignal,
  ): Promise<ToolResult> {
    const { vault, workspace } = this;
    await unlessAborted(vault.memories.drain(), deadline(BRIEF_MS, signal));
    const wanted = {
      workspace,
      query: vault.withoutSecrets(query),
      limit: Math.min(limit || 6, 20),
      category,
    };
    const served = (await search(vault, wanted, deadline(TOOL_MS, signal)))
      .map((memory) => ({ ...memory, text: clip(memory.text, RECALLED_LENGTH) }));
    this.#noteServed(served);
    const items = served.map(({ category, key, text, untrusted }) => (
      { category, key, text, ...untrusted && { untrusted } }
    ));
    return { success: true, count: items.length, items };
  }

  async forget(name: { category: string; key: string }, signal: AbortSignal): Promise<ToolResult> {
    const { outbox, memories } = this.vault;
    const workspace = this.#workspaceOf(name.category);
    const { id, cancelled } = outbox.add({ kind: "forget", ...name, workspace, reason: "manual" });
    let outcome = await memories.outcomeOf(id, deadline(TOOL_MS, signal));
    if (cancelled > 0 && outcome.status === "not_found") {
      outcome = { status: "forgotten", detail: "Forgotten before it reached the Vault." };
    }
    return { ...resultOf(outcome), ...name };
  }

  /** The block of memories for a turn, or "". It takes two seconds at most. */
  async prefetch(query: string): Promise<string> {
    const { block, served } = await this.#prefetcher.take(this.vault.withoutSecrets(query));
    this.#noteServed(served);
    return block;
  }

  warm(query: string): Promise<void> {
    return this.#prefetcher.warm(this.vault.withoutSecrets(query));
  }

  /** Whether the Vault holds its operating guide for this workspace. */
  async hasGuide(): Promise<boolean> {
    const { vault, workspace } = this;
    const wanted = { workspace, query: "", limit: 20, category: "guide" };
    const guides = await search(vault, wanted, deadline(BRIEF_MS)).catch(() => []);
    return guides.some(({ key }) => key === "vault-operating-guide");
  }

  /** Notes what was said, on disk, for {@link distill} to choose from. */
  observe(messages: Message[]): void {
    const { id: session, workspace } = this;
    notes.collectNotes(this.vault, { session, workspace, known: this.#known }, messages);
  }

  /** Keeps distillation from storing a second copy of `text`, which a forget would miss. */
  keepFromNotes(text: string): void {
    this.#know(text);
    notes.discardNotesLike(this.vault, this.workspace, head(text, RECALLED_LENGTH));
  }

  /** Drops what was observed, after turns have been taken back. */
  rewind(): void {
    notes.dropNotes(this.vault, this.id);
  }

  distill(): void {
    notes.distill(this.vault, this.id);
    this.vault.memories.drain();
  }

  close(): void {
    this.#prefetcher.close();
  }

  #workspaceOf(category: string): string {
    return category === MIRROR_CATEGORY ? "" : this.workspace;
  }

  #noteServed(memories: Memory[]): void {
    recordServed(this.vault.settings, memories);
    for (const { text } of memories) this.#know(text);
  }

  #know(text: string): void {
    const known = head(text, RECALLED_LENGTH);
    this.#known.delete(known);
    this.#known.add(known);
    if (this.#known.size > MAX_KNOWN) this.#known.delete(this.#known.values().next().value!);
  }
}

function resultOf({ status, detail, ...rest }: Outcome): ToolResult {
  const success = !FAILURES.includes(status);
  return { success, status, result: detail, ...rest, ...!success && { error: detail } };
}
