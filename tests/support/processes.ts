import { listIfPresent } from "../../src/core/paths.ts";

/** Polls until `probe` gives something. The limit only keeps a broken test from hanging. */
export async function eventually<T>(what: string, probe: () => T | Promise<T>, seconds = 90) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline;) {
    const value = await probe();
    if (value) return value;
    await new Promise((resolve) => setTimeout(resolve, 25));
  }
  throw new Error(`Gave up waiting for ${what}`);
}

export function procFile(pid: number | string, name: string): string {
  try {
    return Deno.readTextFileSync(`/proc/${pid}/${name}`);
  } catch {
    return "";
  }
}

export function isAlive(pid: number): boolean {
  return /\) [^Z]/.test(procFile(pid, "stat"));
}

export function commandLine(pid: number): string {
  return procFile(pid, "cmdline").replaceAll("\0", " ");
}

export function descendantsOf(parent: number): number[] {
  return listIfPresent("/proc")
    .filter(({ name }) => /\) \S (\d+)/.exec(procFile(name, "stat"))?.[1] === String(parent))
    .flatMap(({ name }) => [Number(name), ...descendantsOf(Number(name))]);
}

/** Reads a process's output until it matches, and lets the rest drain. */
export function awaitOutput(stream: ReadableStream<Uint8Array>, pattern: RegExp) {
  let text = "";
  stream.pipeTo(new WritableStream({ write: (chunk) => void (text += Buffer.from(chunk)) }));
  return eventually(`output like ${pattern}`, () => pattern.exec(text));
}

/** A script that writes its pid to the file `pid`, then spins and ignores SIGTERM. */
export const SPINNER = `process.on("SIGTERM", () => {});
  require("fs").writeFileSync("pid", String(process.pid)); for (;;);`;

export function spinnerPid(folder: string): Promise<number> {
  return eventually(
    "the script to start",
    async () => Number(await Deno.readTextFile(`${folder}/pid`).catch(() => "")),
  );
}
