/** The files that Satchel runs in other processes, serves to browsers, or writes for users. */
import { join } from "node:path";
import type { BuildOptions } from "esbuild";
import { bundle, type PayloadFile, SOURCE } from "./bundle.ts";

const FOR_BROWSERS: BuildOptions = { platform: "browser", minify: true };

export async function buildAssets(): Promise<PayloadFile[]> {
  const host = await hostOptions();
  const bundles: [name: string, entry: string, options?: BuildOptions][] = [
    ["launcher.js", "sandbox/launcher/main.ts"],
    ["guest-deno.mjs", "sandbox/guest/deno.ts"],
    ["guest-node.mjs", "sandbox/guest/node.ts"],
    ["preview.js", "webplugin/pages/preview.ts", host],
    ["dashboard.js", "webplugin/pages/dashboard.ts", { ...host, format: "iife" }],
    ["kit/dom.js", "webplugin/kit/dom.js", {
      ...FOR_BROWSERS,
      banner: { js: '// @ts-self-types="./dom.d.ts"\n// Generated from linkedom (ISC licence).' },
    }],
  ];
  const bundled = await Promise.all(
    bundles.map(([name, entry, options]) =>
      bundle({ ...options, entryPoints: [entry], outfile: name })
    ),
  );
  return [
    ...bundled.flat(),
    ...copy("hermes/bridge", "bridge", /\.py$/),
    ...copy("webplugin/kit", "kit", /\.ts$/),
    ...copy("webplugin/templates", "templates", /\.txt$/),
    ...copy("webplugin/pages", "", /\.html$/),
  ].map(({ name, data }) => ({ name: `assets/${name}`, data }))
    .sort((a, b) => a.name < b.name ? -1 : 1);
}

/** `PluginHost` and its types, for other web UIs to embed. */
export async function buildHostLibrary(): Promise<PayloadFile[]> {
  const entryPoints = ["webplugin/host/plugin_host.ts"];
  const library = await bundle({ ...await hostOptions(), entryPoints, outfile: "plugin-host.js" });
  const types = ["kit/plugin.ts", "host/types.ts"]
    .map((name) =>
      Deno.readTextFileSync(join(SOURCE, "webplugin", name)).replace(/^import .*\n/gm, "")
    )
    .concat(
      "export declare const PluginHost: new (options?: HostOptions) => PluginHost;",
      'export declare const THEMES: Record<Theme["mode"], Theme>;\n',
    );
  return [...library, { name: "plugin-host.d.ts", data: Buffer.from(types.join("\n")) }];
}

/** The host carries the guest's bootstrap as a string, to put in the frames that it makes. */
async function hostOptions(): Promise<BuildOptions> {
  const entryPoints = ["webplugin/host/guest.ts"];
  const [guest] = await bundle({
    ...FOR_BROWSERS,
    entryPoints,
    outfile: "guest.js",
    format: "iife",
  });
  const GUEST_SCRIPT = JSON.stringify(Buffer.from(guest!.data).toString());
  return { ...FOR_BROWSERS, define: { GUEST_SCRIPT } };
}

function copy(folder: string, into: string, pattern: RegExp): PayloadFile[] {
  return [...Deno.readDirSync(join(SOURCE, folder))].filter(({ name }) => pattern.test(name))
    .map(({ name }) => ({
      name: join(into, name),
      data: Deno.readFileSync(join(SOURCE, folder, name)),
    }));
}
