import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { testOnBothPaths } from "../support/both_paths.ts";
import { serve } from "../support/loopback.ts";
import { SECRET } from "../support/machine.ts";

const hello = () => new Response("hello");

testOnBothPaths("a script has no network, and is told which grant it lacks", async (Machine) => {
  using machine = new Machine();
  await using decoy = serve(hello);
  assert.deepEqual(
    await machine.succeeding([
      `fetch("${decoy.url}")`,
      `Deno.connect({ hostname: "127.0.0.1", port: ${decoy.port} })`,
      `new Promise((ok, no) => require("http").get("${decoy.url}", ok).on("error", no))`,
      'Deno.listen({ hostname: "127.0.0.1", port: 0 })',
      'Deno.listen({ transport: "unix", path: "socket" })',
      'require("inspector").open(0)',
    ]),
    [],
  );
  const { error } = await machine.js({ code: `await fetch("${decoy.url}")` });
  assert.ok(error.includes(`allow_net: ["${decoy.host}"]`), error);
  assert.deepEqual(decoy.paths, []);
});

testOnBothPaths("allow_net needs approval, unless the settings grant the host", async (Machine) => {
  using machine = new Machine();
  await using server = serve(hello);
  const code = `console.log(await (await fetch("${server.url}")).text())`;
  const args = { code, allow_net: [server.host] };
  assert.match((await machine.js(args)).error, /Nothing was run.*approval/);
  assert.deepEqual(server.paths, []);
  assert.equal(await machine.print(args, { yes: true }), "hello");
  machine.configure({ allow_net: ["127.0.0.1", "localhost"] });
  assert.equal(await machine.print(args), "hello");
  assert.equal(await machine.print({ code: code.replace("127.0.0.1", "localhost") }), "hello");
});

testOnBothPaths("a granted host is no way to another, by redirect or by proxy", async (Machine) => {
  using machine = new Machine();
  await using decoy = serve(hello);
  await using granted = serve((request) =>
    request.url.endsWith("/away") ? Response.redirect(decoy.url) : hello()
  );
  machine.write({ "proxy.env": `HTTP_PROXY=${decoy.url}` });
  const fresh = `fetch("${granted.url}", { client: Deno.createHttpClient({}) })`;
  await machine.succeeding(
    [
      `fetch("${decoy.url}")`,
      `(process.env.HTTP_PROXY = process.env.all_proxy = "${decoy.url}", ${fresh})`,
      `(Deno.env.set("http_proxy", "${decoy.url}"), ${fresh})`,
      `(process.loadEnvFile("proxy.env"), ${fresh})`,
      `fetch("${granted.url}", { client: Deno.createHttpClient({ proxy: { url: "${decoy.url}" } }) })`,
      `fetch("${granted.url}/away")`,
    ],
    // A host with no port opens every port in the kernel layer, so only the flags are on trial.
    { allow_net: [granted.host, "unused.invalid"], env: { HTTP_PROXY: decoy.url } },
    { yes: true },
  );
  assert.ok(granted.paths.includes("/away"));
  assert.deepEqual(decoy.paths, []);
});

testOnBothPaths(
  "a script cannot start programs, signal them or load native code",
  async (Machine) => {
    using machine = new Machine();
    assert.deepEqual(
      await machine.succeeding([
        'require("child_process").execSync("echo > ran")',
        'new Deno.Command("/bin/sh", { args: ["-c", "echo > ran"] }).outputSync()',
        'new Deno.Command(Deno.execPath(), { args: ["--version"] }).outputSync()',
        'Deno.kill(Deno.ppid, "SIGCONT")',
        'Deno.dlopen("libc.so.6", {})',
      ]),
      [],
    );
    assert.ok(!existsSync(join(machine.work, "ran")));
    const { error } = await machine.js({ code: 'require("child_process").execSync("true")' });
    assert.match(error, /cannot start or signal programs/);
  },
);

testOnBothPaths("a script downloads no module, even from a granted host", async (Machine) => {
  using machine = new Machine();
  await using decoy = serve(hello);
  machine.write({
    ".npmrc": `registry=${decoy.url}`,
    "deno.json": JSON.stringify({ imports: { lib: `${decoy.url}/a.js` }, nodeModulesDir: "auto" }),
  });
  for (const specifier of [`${decoy.url}/a.js`, "npm:left-pad", "lib"]) {
    machine.write({ "a.mjs": `import "${specifier}"` });
    const { error } = await machine.js({ file: "a.mjs", allow_net: [decoy.host] }, { yes: true });
    assert.match(error, /cannot download modules/);
  }
  assert.deepEqual(decoy.paths, []);
});

testOnBothPaths("a missing script is never taken for a task of that name", async (Machine) => {
  using machine = new Machine({ "package.json": '{"scripts": {"a.js": "echo > ran"}}' });
  assert.match((await machine.js({ file: "a.js" })).error, /There is no file/);
  assert.ok(!existsSync(join(machine.work, "ran")));
});

testOnBothPaths("a script sees a minimal environment and the caller's entries", async (Machine) => {
  using machine = new Machine();
  machine.write({ ".env": `FROM_FILE=${SECRET}` }, machine.hermesHome);
  machine.write({ ".env": `FROM_PROJECT=${SECRET}` });
  const printed = await machine.print(
    { code: "console.log(JSON.stringify(process.env))", env: { GIVEN: "é \n", COUNT: 3 } },
    { env: { API_KEY: SECRET } },
  );
  const { GIVEN, COUNT, ...base } = JSON.parse(printed);
  assert.deepEqual([GIVEN, COUNT], ["é \n", "3"]);
  assert.deepEqual(Object.keys(base).sort(), ["HOME", "LANG", "NO_COLOR", "PATH", "TMPDIR"]);
});

testOnBothPaths(
  "neither the caller's entries nor ambient ones steer a runtime",
  async (Machine) => {
    using machine = new Machine({ "a.js": 'console.log("ran")' });
    await using decoy = serve(hello);
    const written = join(machine.outside, "written");
    const env = {
      NODE_OPTIONS: `--require ${machine.outside}/secret.js`,
      DENO_AUDIT_PERMISSIONS: written,
      DENO_COVERAGE_DIR: written,
      DENO_DIR: written,
      OTEL_DENO: "true",
      OTEL_EXPORTER_OTLP_ENDPOINT: decoy.url,
    };
    const result = await machine.js({ file: "a.js", env: { ...env, LD_PRELOAD: written } }, {
      env,
    });
    assert.deepEqual([result.details.stdout, result.details.stderr], ["ran\n", ""]);
    assert.match(result.summary, /Not set.*DENO_DIR/);
    assert.ok(!existsSync(written));
    assert.deepEqual(decoy.paths, []);
  },
);
