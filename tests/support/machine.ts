/** A user's machine in a temporary folder, and the built executable to use on it. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { stringify } from "yaml";
import { ROOT } from "./setup.ts";

const SHARED = Deno.env.get("SATCHEL_TEST_FOLDER") ?? join(ROOT, "dist");
export const SATCHEL = join(SHARED, "satchel");
export const CACHE = join(SHARED, "cache");
export const SECRET = "decoy-7f3a9c";

export interface RunOptions {
  cwd?: string;
  env?: Record<string, string>;
  stdin?: string;
  uid?: number;
}

export class Machine {
  readonly root = Deno.realPathSync(Deno.makeTempDirSync({ prefix: "satchel-test-" }));
  readonly home = join(this.root, "home");
  readonly hermesHome = join(this.home, ".hermes");
  readonly config = join(this.hermesHome, "config.yaml");
  readonly work: string;
  /** Holds decoys: `secret.txt`, `secret.json`, `secret.js` and `secret.mjs`. */
  readonly outside = join(this.root, "outside");
  readonly env: Record<string, string> = { HOME: this.home, SATCHEL_CACHE_DIR: CACHE };

  constructor(files: Record<string, string> = {}, workName = "work") {
    this.work = join(this.root, workName);
    for (const folder of [this.home, this.work]) Deno.mkdirSync(folder, { recursive: true });
    this.write(files);
    this.write({
      "secret.txt": SECRET,
      "secret.json": JSON.stringify(SECRET),
      "secret.js": `console.log("${SECRET}")`,
      "secret.mjs": `console.log("${SECRET}")`,
    }, this.outside);
  }

  write(files: Record<string, string | Uint8Array>, base = this.work): void {
    for (const [name, content] of Object.entries(files)) {
      Deno.mkdirSync(dirname(join(base, name)), { recursive: true });
      Deno.writeFileSync(join(base, name), Buffer.from(content));
    }
  }

  read(name: string, base = this.work): string {
    return readFileSync(resolve(base, name), "utf8");
  }

  link(name: string, target: string, base = this.work): void {
    Deno.mkdirSync(dirname(join(base, name)), { recursive: true });
    Deno.symlinkSync(target, join(base, name));
  }

  configure(settings: object): void {
    const config = { plugins: { entries: { satchel: { settings } } } };
    this.write({ "config.yaml": stringify(config) }, this.hermesHome);
  }

  spawn(command: string[], { cwd = this.work, env, uid }: RunOptions = {}): Deno.ChildProcess {
    return new Deno.Command(command[0], {
      args: command.slice(1),
      cwd,
      clearEnv: true,
      env: { ...this.env, ...env },
      ...uid && { uid, gid: uid },
      stdin: "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
  }

  exec(command: string[], options: RunOptions = {}) {
    return finish(this.spawn(command, options), options.stdin);
  }

  satchel(args: string[], options?: RunOptions) {
    return this.exec([SATCHEL, ...args], options);
  }

  /** Calls a tool, and checks what holds for every result. */
  async tool(name: string, args: unknown, options: RunOptions & { yes?: boolean } = {}) {
    const { code, stdout, stderr } = await this.satchel(
      ["tool", ...options.yes ? ["--yes"] : [], name, "-"],
      { ...options, stdin: JSON.stringify(args) },
    );
    assert.ok(stdout.startsWith("{"), stderr);
    const result = JSON.parse(stdout);
    assert.equal(code, "error" in result ? 1 : 0, stdout);
    if ("ok" in result) assert.equal("error" in result, !result.ok);
    return result;
  }

  js(args: object, options?: RunOptions & { yes?: boolean }) {
    return this.tool("run_javascript", args, options);
  }

  /** What a script prints, which must succeed. */
  async print(args: object, options?: RunOptions & { yes?: boolean }): Promise<string> {
    const result = await this.js(args, options);
    assert.ok(result.ok, JSON.stringify(result));
    return result.details.stdout.trimEnd();
  }

  /** Runs each expression in one script, and returns those that did not throw. */
  async succeeding(attempts: string[], args = {}, options?: RunOptions & { yes?: boolean }) {
    const code = `import fs from "node:fs"; import { createRequire } from "node:module";
      const require = createRequire(import.meta.url);
      const worked = [];
      ${
      attempts.map((text, i) => `try { await (${text}); worked.push(${i}); } catch {}`).join("\n")
    }
      console.log("\\n" + JSON.stringify(worked));`;
    const printed = await this.print({ code, ...args }, options);
    return JSON.parse(printed.split("\n").at(-1)).map((index) => attempts[index]);
  }

  [Symbol.dispose](): void {
    Deno.removeSync(this.root, { recursive: true });
  }
}

/** Gives a process its input and waits for its end. */
export async function finish(child: Deno.ChildProcess, stdin = "") {
  const written = ReadableStream.from([Buffer.from(stdin)]).pipeTo(child.stdin).catch(() => {});
  const [{ code, stdout, stderr }] = await Promise.all([child.output(), written]);
  return { code, stdout: Buffer.from(stdout).toString(), stderr: Buffer.from(stderr).toString() };
}
