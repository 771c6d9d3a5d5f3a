import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { ROOT } from "./support/setup.ts";

const SOURCE = join(ROOT, "src");

/** Each part, and the parts that it may import. */
const FEATURES = { sandbox: [], webplugin: ["sandbox"], tiny: [], mail: [], vault: [] };
const BELOW_FRONTS = ["app.ts", ...Object.keys(FEATURES)];
const MAY_IMPORT = {
  "main.ts": ["cli"],
  "cli": ["hermes", "mcp", ...BELOW_FRONTS],
  "hermes": BELOW_FRONTS,
  "mcp": BELOW_FRONTS,
  "app.ts": Object.keys(FEATURES),
  ...FEATURES,
  "core": [],
  "packaging": [],
};

Deno.test("imports run one way, and enter a feature only through its mod.ts", () => {
  const files = readdirSync(SOURCE, { recursive: true }).filter((name) => name.endsWith(".ts"));
  const wrong = files.flatMap((file) => {
    const from = file.split("/")[0];
    const text = Deno.readTextFileSync(join(SOURCE, file));
    return [...text.matchAll(/(?:from |(?<!typeof )import\()"(\.[^"]+\.ts)"/g)]
      .map(([, specifier]) => join(dirname(file), specifier))
      .filter((target) => {
        const to = target.split("/")[0];
        if (to === from || to === "core") return false;
        return !MAY_IMPORT[from].includes(to) || (to in FEATURES && target !== `${to}/mod.ts`);
      })
      .map((target) => `${file} imports ${target}`);
  });
  assert.ok(files.includes("main.ts"));
  assert.deepEqual(wrong, []);
});
