/** Starts one program under a grant, and supervises it until nothing of it is left. */
import { type ChildProcess, spawn } from "node:child_process";
import { constants } from "node:os";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { UserError } from "../core/errors.ts";
import { writeAll } from "../core/json_lines.ts";
import { programs } from "../core/programs.ts";
import { CappedOutput } from "./capped_output.ts";
import type { Grant } from "./grant.ts";
import { probeKernel } from "./kernel.ts";
import { LAUNCH_FAILED, type LaunchPlan } from "./launcher/plan.ts";
import { kernelRules, type Site } from "./layers.ts";
import { makeScratch, removeScratch } from "./scratch.ts";
import type { SandboxSettings } from "./settings.ts";

const MIB = 1024 * 1024;
const MEMORY_POLL_MS = 10;

/** V8 reserves this much for each thread's compiled code. RLIMIT_DATA counts it though unused. */
const RESERVED_MIB_PER_ISOLATE = 560;

export interface Program {
  /** The executable and its arguments. */
  command(site: Site): string[];
  /** The program's own files, which it may read on top of the grant. */
  ownFiles: string[];
  /** With this it may start processes: itself, and the programs in these folders. */
  subprograms?: string[];
  /** How many JavaScript threads to leave address space for. */
  isolates: number;
  /** Whether its command names no script, so that it can be started ahead of time. */
  runsAnyScript?: boolean;
}

export interface ProcessOptions {
  grant: Grant;
  cwd: string;
  limits: Pick<SandboxSettings, "memory_mb" | "output_kb" | "file_mb">;
  /** The standard streams to share with the program. Its stderr is captured either way. */
  attach?: "stdin" | "all";
}

export interface RunOptions {
  timeoutSeconds: number;
  signal: AbortSignal;
  stdin?: string;
  /** Sent as a JSON line over the two-way channel on descriptor 3. */
  request?: unknown;
}

export interface Outcome {
  /** For a signal, 128 plus its number. */
  exitCode: number;
  signal?: string;
  /** Why the supervisor killed the program, if it did. */
  stoppedFor?: "timeout" | "cancel" | "memory";
  /** The most resident memory that was seen. */
  peakMib: number;
  stdout: CappedOutput;
  stderr: CappedOutput;
}

export class ConfinedProcess {
  readonly #stdout: CappedOutput;
  readonly #stderr: CappedOutput;
  readonly #ended: Promise<Pick<Outcome, "exitCode" | "signal">>;
  #stoppedFor: Outcome["stoppedFor"];

  static async start(program: Program, options: ProcessOptions): Promise<ConfinedProcess> {
    const [kernel, { deno, asset }] = await Promise.all([probeKernel(), programs()]);
    const scratch = makeScratch();
    const site = { cwd: options.cwd, home: join(scratch, "home"), kernel };
    try {
      let command = program.command(site);
      if (kernel.launcher) {
        const plan = join(scratch, "plan.json");
        Deno.writeTextFileSync(plan, JSON.stringify(planFor(program, command, options, site)));
        command = [
          deno,
          "run",
          "-A",
          "--no-config",
          "--no-npm",
          "--no-code-cache",
          asset("launcher.js"),
          plan,
        ];
      }
      const stdin = options.attach ? "inherit" : "pipe";
      const stdout = options.attach === "all" ? "inherit" : "pipe";
      const child = spawn(command[0]!, command.slice(1), {
        cwd: options.cwd,
        env: baseEnvironment(site, options.grant),
        detached: true,
        stdio: [stdin, stdout, "pipe", "pipe"],
      });
      return new ConfinedProcess(child, scratch, options);
    } catch (error) {
      removeScratch(scratch);
      throw error;
    }
  }

  private constructor(
    private readonly child: ChildProcess,
    private readonly scratch: string,
    private readonly options: ProcessOptions,
  ) {
    const limit = Math.floor(options.limits.output_kb * 1024);
    this.#stdout = new CappedOutput(limit);
    this.#stderr = new CappedOutput(limit);
    child.stdout?.on("data", (chunk) => this.#stdout.add(chunk));
    child.stderr?.on("data", (chunk) => {
      this.#stderr.add(chunk);
      if (options.attach === "all") writeAll(Deno.stderr, chunk);
    });
    // A program is free to end without reading its input.
    child.stdin?.on("error", () => {});
    this.#channel?.on("error", () => {}).resume();
    child.on("exit", () => this.#killGroup());
    this.#ended = new Promise((resolve, reject) => {
      child.on("error", reject);
      child.on("close", (code, signal) =>
        resolve(
          signal ? { exitCode: 128 + constants.signals[signal], signal } : { exitCode: code ?? 1 },
        ));
    });
  }

  get #channel(): Duplex | undefined {
    return this.child.stdio[3] as Duplex | undefined;
  }

  get isRunning(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  /** Ends a process that will not be run. */
  discard(): void {
    if (this.isRunning) this.#killGroup();
    this.#ended.catch(() => {});
    removeScratch(this.scratch);
  }

  async run({ timeoutSeconds, signal, stdin, request }: RunOptions): Promise<Outcome> {
    const cancel = () => this.#stop("cancel");
    const deadline = setTimeout(() => this.#stop("timeout"), timeoutSeconds * 1000);
    let peakMib = 0;
    const memoryWatch = setInterval(() => {
      peakMib = Math.max(peakMib, privateMemory(this.child.pid) / MIB);
      if (peakMib > this.options.limits.memory_mb) this.#stop("memory");
    }, MEMORY_POLL_MS);
    signal.addEventListener("abort", cancel);
    try {
      if (signal.aborted) cancel();
      if (request !== undefined) this.#channel?.write(`${JSON.stringify(request)}\n`);
      this.child.stdin?.end(stdin);
      const ended = await this.#ended;
      this.#throwIfLaunchFailed(ended.exitCode);
      return {
        ...ended,
        peakMib,
        stoppedFor: this.#stoppedFor,
        stdout: this.#stdout,
        stderr: this.#stderr,
      };
    } finally {
      clearTimeout(deadline);
      clearInterval(memoryWatch);
      signal.removeEventListener("abort", cancel);
      this.#channel?.destroy();
      removeScratch(this.scratch);
    }
  }

  #stop(reason: Outcome["stoppedFor"]): void {
    if (this.isRunning) this.#stoppedFor ??= reason;
    this.#killGroup();
  }

  #killGroup(): void {
    try {
      // SIGKILL, since a busy script with a listener survives SIGTERM.
      if (this.child.pid) Deno.kill(-this.child.pid, "SIGKILL");
    } catch {
      // The group has already gone.
    }
  }

  #throwIfLaunchFailed(exitCode: number): void {
    if (exitCode !== LAUNCH_FAILED.code) return;
    const message = this.#stderr.text();
    if (!message.startsWith(LAUNCH_FAILED.prefix)) return;
    const reason = message.slice(LAUNCH_FAILED.prefix.length).trim();
    throw new UserError(`The sandbox did not start: ${reason}. Run \`satchel doctor\`.`);
  }
}

function planFor(
  program: Program,
  command: string[],
  { grant, limits }: ProcessOptions,
  site: Site,
): LaunchPlan {
  const rules = kernelRules(grant, site);
  return {
    ...rules,
    command,
    read: [...rules.read, ...program.ownFiles],
    execute: [...rules.execute, command[0]!, ...program.subprograms ?? []],
    subprocesses: program.subprograms !== undefined,
    parentPid: Deno.pid,
    dataBytes: Math.ceil(limits.memory_mb + program.isolates * RESERVED_MIB_PER_ISOLATE) * MIB,
    fileBytes: Math.ceil(limits.file_mb) * MIB,
  };
}

/** The whole environment at start-up. A caller's entries come later, over the channel. */
function baseEnvironment({ home }: Site, grant: Grant): Record<string, string> {
  const timeZone = Deno.env.get("TZ");
  return {
    PATH: "/usr/local/bin:/usr/bin:/bin",
    HOME: home,
    TMPDIR: join(home, "tmp"),
    LANG: Deno.env.get("LANG") ?? "C.UTF-8",
    ...timeZone && { TZ: timeZone },
    ...grant.workspace && { SATCHEL_WORKSPACE: grant.workspace },
    NO_COLOR: "1",
    // With nowhere to write, Deno keeps its caches in memory: quicker, and nothing carries over.
    DENO_DIR: "/dev/null/deno",
    DENO_NO_UPDATE_CHECK: "1",
    DENO_DISABLE_NODE_SHIM: "1",
  };
}

/** Resident bytes that no file backs, or 0 where the system does not tell. */
function privateMemory(pid: number | undefined): number {
  try {
    const status = Deno.readTextFileSync(`/proc/${pid}/status`);
    return Number(/^RssAnon:\s*(\d+)/m.exec(status)?.[1] ?? 0) * 1024;
  } catch {
    return 0;
  }
}
