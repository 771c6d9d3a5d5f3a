/** `deno task test [PATHS and flags of deno test]`: sets up, builds, and tests the built file. */
import { join } from "node:path";
import { prepareVenv, prepareVitest, ROOT, succeeds } from "./support/setup.ts";

const deno = Deno.execPath();
const given = Deno.env.get("SATCHEL_TEST_EXECUTABLE");

await prepareVenv();
await prepareVitest();
if (!given && !await succeeds([deno, "run", "-A", "build.ts", "--format=archive"])) Deno.exit(1);

// A copy outside the checkout proves that the file needs nothing from it.
const folder = Deno.makeTempDirSync({ prefix: "satchel-tests-" });
try {
  Deno.chmodSync(folder, 0o755);
  Deno.copyFileSync(given ?? join(ROOT, "dist/satchel"), join(folder, "satchel"));
  const command = [deno, "test", "-A", "--no-check", "--parallel", ...Deno.args];
  Deno.exitCode = await succeeds(command, { SATCHEL_TEST_FOLDER: folder }) ? 0 : 1;
} finally {
  Deno.removeSync(folder, { recursive: true });
}
