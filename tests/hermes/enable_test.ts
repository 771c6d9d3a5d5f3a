import assert from "node:assert/strict";
import * as fc from "fast-check";
import { stringify } from "yaml";
import { parseConfig } from "../../src/core/config_yaml.ts";
import { disablePlugin, enablePlugin, isEnabled } from "../../src/hermes/enable.ts";
import { SEEDED } from "../support/properties.ts";

const file = (text: string) => ({ path: "config.yaml", text });
const enabledIn = (text: string) => isEnabled(parseConfig(text, "").toJS(), "satchel");

function assertRoundTrip(before: string) {
  const { text, undo } = enablePlugin(file(before), "satchel");
  assert.ok(enabledIn(text), text);
  assert.equal(enablePlugin(file(text), "satchel").text, text);
  assert.equal(disablePlugin(file(text), "satchel", undo), before);
  assert.ok(!enabledIn(disablePlugin(file(text), "satchel")));
  for (const comment of before.match(/# keep/g) ?? []) assert.ok(text.includes(comment));
}

const LAYOUTS = [
  "",
  "# keep",
  "---\n# keep\n",
  "{}\n",
  "model: ${MODEL}   # keep\nkey: 'a'",
  "text: |\n  a\n\n  b\n",
  "text: |+\n  a\n\n",
  "a:\n    b: 1\n    # keep\n# keep\n...\n",
  "  indented: 1\n",
  "plugins:",
  "plugins: # keep\nnext: 1\n",
  "plugins: ~\n",
  "plugins: {}\n",
  "plugins: {disabled: [x]}\n",
  "plugins:\n    entries:\n        a: {}\n\n# keep\nnext: 1\n",
  "plugins:\n  enabled:\n  disabled: []\n",
  "plugins:\n  enabled: null # keep\n",
  "plugins:\n  enabled: []\n",
  "plugins:\n  enabled: [\n    a, # keep\n  ]\n",
  "plugins:\n  enabled:\n  - a # keep\n  # keep\n  - 'b'",
  "plugins:\n  enabled:\n    - a\n    # keep\nnext: 1\n",
  "plugins:\n  enabled:\n    - satchel\n",
  "plugins:\n  disabled:\n    - satchel\n  enabled: [a]\n",
  "plugins:\n  disabled: [a, satchel]\n",
  "plugins:\n  enabled: [a]\nplugins:\n  enabled: [b]\n",
  "base: &base {a: 1}\nother:\n  <<: *base\n'plugins':\n  \"enabled\": [é]\n",
  '{"plugins": {"enabled": ["a"]}}',
];

Deno.test("enabling and disabling restores every byte, in any layout", () => {
  for (const layout of LAYOUTS) {
    for (const text of [layout, `\uFEFF${layout}`, layout.replaceAll("\n", "\r\n")]) {
      try {
        assertRoundTrip(text);
      } catch (cause) {
        throw new Error(`With ${JSON.stringify(text)}`, { cause });
      }
    }
  }
});

Deno.test("enabling and disabling restores every byte of a generated config", async () => {
  const names = fc.option(fc.array(fc.constantFrom("a", "b-c", "satchel", "satchel2")));
  const other = fc.dictionary(fc.stringMatching(/^[a-z]{2,6}$/), fc.jsonValue({ maxDepth: 2 }))
    // The generator would write this key bare, where it means a merge.
    .filter((data) => !JSON.stringify(data).includes('"<<"'));
  const plugins = fc.record({ disabled: names, entries: other, enabled: names }, {
    requiredKeys: [],
  });
  const style = fc.record({
    indent: fc.integer({ min: 2, max: 5 }),
    indentSeq: fc.boolean(),
    collectionStyle: fc.constantFrom("any", "flow"),
    nullStr: fc.constantFrom("null", "~"),
  });
  const property = fc.property(other, fc.option(plugins), other, style, (a, plugins, b, style) => {
    const config = { ...a, ...plugins && { plugins }, ...b };
    assertRoundTrip(stringify(config, { ...style, version: "1.1", aliasDuplicateObjects: false }));
  });
  await fc.assert(property, SEEDED);
});

Deno.test("disabling keeps what the user changed after enabling", () => {
  const { text, undo } = enablePlugin(file("a: 1\n"), "satchel");
  assert.equal(disablePlugin(file(`b: 2\n${text}c: 3\n`), "satchel", undo), "b: 2\na: 1\nc: 3\n");
  assert.equal(
    disablePlugin(file(`${text}    - other\n`), "satchel", undo),
    "a: 1\nplugins:\n  enabled:\n    - other\n",
  );
});

Deno.test("a config that cannot be edited without side effects is refused", () => {
  const configs = [
    "- a\n",
    "plugins: yes\n",
    "plugins:\n  enabled: a\n",
    "plugins:\n  enabled: &x [a]\nb: *x\n",
  ];
  for (const text of configs) {
    assert.throws(() => enablePlugin(file(text), "satchel"), /Cannot edit config\.yaml safely/);
  }
});
