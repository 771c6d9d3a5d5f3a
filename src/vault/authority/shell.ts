/** Splits a POSIX shell line into its simple commands, without running or expanding anything. */

/** Stands in a word for whatever only the running shell can know, such as `$HOME` or `*`. */
export const UNKNOWN = "\0";

const MAX_DEPTH = 32;

const OPERATOR = /&&|\|\||[;&|\n()]/y;
const REDIRECTION = /\d*(<<<|<<-?|&>>?|>>|>\||>&|<&|<>|[<>])(?!\()/y;
const VARIABLE = /\$(?:[A-Za-z_]\w*|[\d@*#?$!-]|\{[^{}`$]*\})/y;
const PLAIN = /[^\s;&|()<>'"\\`$]+/y;

export interface SimpleCommand {
  words: string[];
  /** Whether it redirects output into a file. */
  writes: boolean;
  /** The operators between it and the command before. Empty for the first. */
  joinedBy: string;
}

/** The commands of a line, those in substitutions included. Undefined when it cannot be read. */
export function parseShell(text: string): SimpleCommand[] | undefined {
  try {
    const parser = new Parser(text, [], 0);
    parser.list();
    return parser.commands;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

class Parser {
  #at = 0;
  #documents: { end: string; expands: boolean; stripsTabs: boolean }[] = [];

  constructor(readonly text: string, readonly commands: SimpleCommand[], private depth: number) {}

  /** Reads commands up to the end of the text, or up to the `)` of a substitution. */
  list(isSubstitution = false): void {
    if (++this.depth > MAX_DEPTH) throw new SyntaxError("nested too deeply");
    let command: SimpleCommand = { words: [], writes: false, joinedBy: isSubstitution ? "$(" : "" };
    let open = 0;
    for (;;) {
      this.#match(/(?:[^\S\n]|\\\n)*(?:#[^\n]*)?/y);
      const redirection = this.#match(REDIRECTION)?.[1];
      if (redirection) {
        command.writes = this.#redirect(redirection) || command.writes;
        continue;
      }
      const operator = this.#at === this.text.length ? "" : this.#match(OPERATOR)?.[0];
      if (operator === undefined) {
        command.words.push(this.#word());
        continue;
      }
      if (command.words.length > 0 || command.writes) {
        this.commands.push(command);
        command = { words: [], writes: false, joinedBy: "" };
      }
      command.joinedBy += operator;
      if (operator === "\n") this.#skipDocuments();
      if (operator === "(") open++;
      if (operator === "" && isSubstitution) throw new SyntaxError("unclosed substitution");
      if (operator === "" || (operator === ")" && --open < 0 && isSubstitution)) break;
    }
    this.depth--;
  }

  /** Reads a redirection's target, and says whether that is a file which gets written. */
  #redirect(operator: string): boolean {
    this.#match(/[ \t]*/y);
    const start = this.#at;
    const target = this.#word();
    if (this.#at === start) throw new SyntaxError("redirection without a target");
    if (operator === "<<" || operator === "<<-") {
      if (target.includes(UNKNOWN)) throw new SyntaxError("unclear end of a here-document");
      const expands = !/['"\\]/.test(this.text.slice(start, this.#at));
      this.#documents.push({ end: target, expands, stripsTabs: operator === "<<-" });
    }
    const isDescriptor = operator.endsWith("&") && /^(?:\d+|-)$/.test(target);
    return operator.includes(">") && !isDescriptor && target !== "/dev/null";
  }

  #skipDocuments(): void {
    for (const { end, expands, stripsTabs } of this.#documents.splice(0)) {
      let body = "";
      for (;;) {
        // In `$((1 << 2))` it was no here-document, and what follows would run unseen.
        if (this.#at === this.text.length) throw new SyntaxError("unclosed here-document");
        const line = this.#match(/([^\n]*)\n?/y)![1]!;
        if ((stripsTabs ? line.replace(/^\t+/, "") : line) === end) break;
        if (expands && line.endsWith("\\")) throw new SyntaxError("unclear end of a document");
        body += `${line}\n`;
      }
      if (expands) new Parser(body, this.commands, this.depth).#quoted("");
    }
  }

  #word(): string {
    let word = "";
    for (;;) {
      const plain = this.#match(PLAIN)?.[0];
      if (plain) word += plain.replace(/[*?]|\[(?=[^[])|\{(?=[^{}])/g, UNKNOWN);
      else if (this.#skip("'")) word += this.#require(/([^']*)'/y);
      else if (this.#skip('"')) word += this.#quoted('"');
      else if (this.#skip("\\")) word += this.#match(/[^]?/y)![0].replace("\n", "");
      else if (this.#skip("$'")) {
        word += this.#require(/((?:[^'\\]|\\[^])*)'/y).replace(/\\/g, UNKNOWN);
      } else if (this.#skip('$"')) word += this.#quoted('"');
      else if (this.#skip("<(") || this.#skip(">(")) word += this.#substitution();
      else if (/[$`]/.test(this.text[this.#at] ?? "")) word += this.#expansion();
      else return word;
    }
  }

  /** Text in which only `\`, `$` and backticks are special, up to `end`; "" is the end of all. */
  #quoted(end: string): string {
    let text = "";
    for (;;) {
      const next = this.text[this.#at] ?? "";
      if (next === "$" || next === "`") {
        text += this.#expansion();
        continue;
      }
      if (next === "" && end !== "") throw new SyntaxError("unclosed quote");
      this.#at += next.length;
      if (next === end) return text;
      text += next === "\\" ? this.#match(/[$`"\\\n]/y)?.[0].replace("\n", "") ?? next : next;
    }
  }

  #expansion(): string {
    if (this.#skip("$(")) return this.#substitution();
    if (this.#skip("`")) {
      const inner = this.#require(/((?:[^`\\]|\\[^])*)`/y).replace(/\\([`$\\])/g, "$1");
      new Parser(`${inner}\n)`, this.commands, this.depth).list(true);
      return UNKNOWN;
    }
    if (this.#match(VARIABLE)) return UNKNOWN;
    if (this.#skip("${")) throw new SyntaxError("nested parameter expansion");
    this.#at++;
    return "$";
  }

  #substitution(): string {
    this.list(true);
    return UNKNOWN;
  }

  #skip(token: string): boolean {
    const isNext = this.text.startsWith(token, this.#at);
    if (isNext) this.#at += token.length;
    return isNext;
  }

  #require(pattern: RegExp): string {
    const found = this.#match(pattern);
    if (!found) throw new SyntaxError("unclosed quote");
    return found[1]!;
  }

  #match(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.text);
    if (found) this.#at = pattern.lastIndex;
    return found ?? undefined;
  }
}
