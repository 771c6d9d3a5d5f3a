import { join } from "node:path";
import { UserError } from "../core/errors.ts";
import { VERSION } from "../core/version.ts";

/** Uses a new executable as a user would, in an empty home and with no PATH. Throws if it fails. */
export async function prove(executable: string): Promise<void> {
  const home = await Deno.makeTempDir({ prefix: "satchel-prove-" });
  const cwd = join(home, "project");
  await Deno.mkdir(cwd);

  async function expect(args: string[], output: string): Promise<void> {
    const { success, stdout, stderr } = await new Deno.Command(executable, {
      args,
      cwd,
      clearEnv: true,
      env: { HOME: home },
    }).output();
    if (success && Buffer.from(stdout).includes(output)) return;
    const printed = Buffer.concat([stdout, stderr]).toString().trim();
    throw new UserError(`\`satchel ${args.join(" ")}\` did not print "${output}" but: ${printed}`);
  }

  try {
    // First, since a compile on the full `deno` yields only `deno`, which would obey other commands.
    await expect(["--version"], `satchel ${VERSION}`);
    await expect(["run", "-e", "console.log(6 * 7)"], "42");
    await expect(["plugin", "create", "probe", "--template=panel"], "Created");
    await expect(["plugin", "build", "probe"], "Built");
  } finally {
    await Deno.remove(home, { recursive: true });
  }
}
