/** The two forms of the executable. Each function writes one to `output`. */
import { dirname, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { gzipSync } from "node:zlib";
import { createTar } from "nanotar";
import { UserError } from "../core/errors.ts";
import type { PayloadFile } from "./bundle.ts";
import { buildAssets, buildProgram, hashOf } from "./payload.ts";
import { readBinaries, type Target } from "./targets.ts";

const COMPILE_TIMEOUT_MS = 120_000;

/** Satchel mostly waits, so a small heap and one compiler fewer are worth more than peak speed. */
const V8_FLAGS = "--optimize-for-size,--no-maglev";

/** A shell script followed by all the files, which it unpacks and runs. */
export async function writeArchive(output: string, target: Target): Promise<void> {
  const program = (await buildProgram({ form: "archive" })).map(hideDynamicImports);
  const files = [...program, ...await buildAssets(), ...await readBinaries(target)];
  const script = await Deno.readTextFile(new URL("header.sh", import.meta.url));
  const header = script
    .replace("@PAYLOAD@", hashOf(files))
    .replace("@V8_FLAGS@", V8_FLAGS)
    .replace("@TARGET@", target.name)
    .replace("@FIRST_PAYLOAD_LINE@", String(script.split("\n").length));
  await Deno.writeFile(output, Buffer.concat([Buffer.from(header), pack(files)]), { mode: 0o755 });
}

/** `deno compile` of the program, with the other files embedded. */
export async function writeCompiled(output: string, target: Target): Promise<void> {
  const files = [...await buildAssets(), ...await readBinaries(target)];
  const program = await buildProgram({ form: "compile", payload: hashOf(files) });
  const stage = await Deno.makeTempDir({ prefix: "satchel-compile-" });
  try {
    for (const { name, data } of [...program, { name: "payload.tar.gz", data: pack(files) }]) {
      await Deno.mkdir(dirname(join(stage, name)), { recursive: true });
      await Deno.writeFile(join(stage, name), data);
    }
    const { success, stderr } = await new Deno.Command(Deno.execPath(), {
      args: [
        ...["compile", "--allow-all", "--no-prompt", "--no-config", "--no-lock", "--no-check"],
        ...[
          `--v8-flags=${V8_FLAGS}`,
          "--include=payload.tar.gz",
          `--target=${target.triple}`,
          `--output=${output}`,
          "main.js",
        ],
      ],
      cwd: stage,
      // The compiled program keeps the choice of certificate stores that it was built with.
      env: { RUST_BACKTRACE: "0", DENO_TLS_CA_STORE: "system,mozilla" },
      signal: AbortSignal.timeout(COMPILE_TIMEOUT_MS),
    }).output();
    if (success) return;
    const log = stripVTControlCharacters(Buffer.from(stderr).toString());
    const reason = log.slice(log.indexOf("error")).replace(/\s+/g, " ").trim() || "it timed out";
    throw new UserError(`deno compile failed (${reason}). DENORT_BIN can name its base runtime.`);
  } finally {
    await Deno.remove(stage, { recursive: true });
  }
}

/** Deno reads and parses every module that an `import("literal")` names before it runs the first. */
function hideDynamicImports({ name, data }: PayloadFile): PayloadFile {
  const text = Buffer.from(data).toString().replace(
    /\bimport\(("\.\/[\w-]+\.js")\)/g,
    "import(String($1))",
  );
  return { name, data: Buffer.from(text) };
}

function pack(files: PayloadFile[]): Uint8Array {
  const attrs = { mode: "700", mtime: 0, uid: 0, gid: 0 };
  // The library may end a tar with one empty block, and tar wants two.
  return gzipSync(Buffer.concat([createTar(files, { attrs }), new Uint8Array(10_240)]));
}
