/** `deno task bench [--soak] [NAMES]`: sets up, builds, and measures the built file. */
import { denoWithBuild, prepareVenv } from "../support/setup.ts";

await prepareVenv();
Deno.exit(await denoWithBuild(["run", "-A", "tests/bench/main.ts", ...Deno.args]));
