/** A relay's curated tools, called with the agent's key, and `tiny_diagnose`. */
import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { backoffMs } from "../../core/backoff.ts";
import { messageOf } from "../../core/errors.ts";
import { valueAt } from "../../core/settings.ts";
import { validate } from "../../core/validate.ts";
import { diagnose } from "../diagnose.ts";
import { needsSchema } from "../grant.ts";
import type { Relay } from "../relay/relay.ts";
import { DIAGNOSE_TOOL, exposedTools, type Exposure } from "./curated.ts";
import { callRelayTool, type CallResult, listRelayTools, type ToolListing } from "./relay_tools.ts";
import { bounded, markRefusal, textResult } from "./results.ts";
import { draftSchema, signIfAsked } from "./signing.ts";

/** How long a listing waits for the relay's table before it goes ahead without. */
const TABLE_WAIT_MS = 3000;
const TABLE_RETRY = { firstMs: 1000, longestMs: 60_000 };

const { $schema: _, ...needsJsonSchema } = z.toJSONSchema(needsSchema);

const DIAGNOSE_LISTING: ToolListing = {
  name: DIAGNOSE_TOOL,
  description: "Check that the Tiny relay answers and accepts this agent's key, and which of the " +
    "given rooms and kinds its grant lacks. Call it after a permission: or transport: error.",
  inputSchema: needsJsonSchema,
  annotations: { readOnlyHint: true },
};

export class Facade {
  /** Called when a listing would now differ from the last one given. */
  onListChanged = (): void => {};
  readonly #exposed: string[];
  #table?: ToolListing[];
  #loading?: Promise<void>;
  #retry?: ReturnType<typeof setTimeout>;
  #failures = 0;
  #listedWithoutTable = false;

  constructor(
    private readonly relay: Relay,
    private readonly exposure: Exposure,
    private readonly log: (line: string) => void,
  ) {
    this.#exposed = exposedTools(exposure);
  }

  offers(name: string): boolean {
    return name === DIAGNOSE_TOOL || this.#exposed.includes(name);
  }

  async list(): Promise<ToolListing[]> {
    if (!this.#table) await Promise.race([this.#load(), sleep(TABLE_WAIT_MS)]);
    this.#listedWithoutTable = !this.#table;
    const listed = this.#exposed.flatMap((name) =>
      this.#table?.find((tool) => tool.name === name) ?? []
    );
    return [...listed, DIAGNOSE_LISTING];
  }

  /** Never throws: every failure is a result with `isError`. */
  async call(
    name: string,
    args: Record<string, unknown>,
    signal?: AbortSignal,
  ): Promise<CallResult> {
    try {
      if (name !== DIAGNOSE_TOOL) return bounded(await this.#forward(name, args, signal));
      const needs = validate(needsSchema, args, `Mend the arguments of ${name}`);
      const report = await diagnose(this.relay, needs, signal);
      return textResult(`${report.verdict}: ${report.advice}`, false, report);
    } catch (error) {
      if (/^relay: .*unknown tool/i.test(messageOf(error))) {
        this.#table = undefined;
        this.onListChanged();
      }
      return textResult(messageOf(error), true);
    }
  }

  async #forward(
    tool: string,
    args: Record<string, unknown>,
    signal?: AbortSignal,
  ): Promise<CallResult> {
    const send = async (values: object) =>
      markRefusal(await callRelayTool(this.relay, { name: tool, arguments: values }, signal));
    const first = await send(args);
    const draft = draftSchema.safeParse(valueAt(first.structuredContent, "unsigned")).data;
    if (first.isError || !draft) return first;

    const { allowWrites } = this.exposure;
    const outcome = signIfAsked(this.relay.identity, draft, { tool, args, allowWrites });
    if ("refusal" in outcome) return textResult(outcome.refusal, true, first.structuredContent);
    return await send({ ...args, event: outcome.event });
  }

  /** Keeps trying in the background, so that the tools appear when an outage ends. */
  #load(): Promise<void> {
    clearTimeout(this.#retry);
    return this.#loading ??= listRelayTools(this.relay).then((table) => {
      this.#table = table;
      this.#failures = 0;
      if (this.#listedWithoutTable) this.onListChanged();
    }, (error) => {
      if (this.#failures === 0) this.log(`cannot load the relay's tools: ${messageOf(error)}`);
      this.#retry = setTimeout(() => this.#load(), backoffMs(++this.#failures, TABLE_RETRY));
    }).finally(() => this.#loading = undefined);
  }
}
