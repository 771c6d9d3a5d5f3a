/** `deno task test [PATHS and flags of deno test]`: sets up, builds, and tests the built file. */
import { denoWithBuild, prepareVenv, prepareVitest } from "./support/setup.ts";

await prepareVenv();
await prepareVitest();
Deno.exit(await denoWithBuild(["test", "-A", "--no-check", "--parallel", ...Deno.args]));
