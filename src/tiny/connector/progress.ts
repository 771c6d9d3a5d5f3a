import { clip } from "../text.ts";

const INTERVAL_MS = 15_000;
const MAX_LINE = 200;
/** The cursor that Hermes draws at the end of streamed text. */
const CURSOR = /[\u2588-\u258f]/g;

/** A task's latest lines. The first change is published at once, and later ones at intervals. */
export class Progress {
  readonly #lines = { draft: "", tool: "" };
  #published = "";
  #timer?: ReturnType<typeof setTimeout>;

  constructor(private readonly publish: (content: string) => void) {}

  note(role: "draft" | "tool", text: string): void {
    const line = text.replace(CURSOR, "").split("\n").findLast((line) => /[^\s`]/.test(line));
    if (line) this.#lines[role] = clip(line, MAX_LINE);
    if (this.#timer === undefined) this.#flush();
  }

  stop(): void {
    clearTimeout(this.#timer);
  }

  #flush(): void {
    const content = Object.values(this.#lines).filter(Boolean).join("\n");
    this.#timer = undefined;
    if (content === this.#published) return;
    this.#published = content;
    this.#timer = setTimeout(() => this.#flush(), INTERVAL_MS);
    this.publish(content);
  }
}
