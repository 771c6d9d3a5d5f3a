import assert from "node:assert/strict";
import { request } from "node:http";
import { callThenAnswer, startModel } from "../fakes/model.ts";
import { openPage, panelOf, startPreview, startServer } from "../support/browser.ts";
import { setUpHermes } from "../support/hermes.ts";
import { Machine } from "../support/machine.ts";
import { HERMES, testNeeding } from "../support/needs.ts";
import { pluginFiles } from "../support/plugins.ts";

const PACKAGE = "trip-counter/trip-counter-0.1.0.hpkg";

async function clickTwiceThenReload(page) {
  const count = (text: string) => panelOf(page).locator("#count", { hasText: text }).waitFor();
  for (const expected of ["1", "2"]) {
    await panelOf(page).getByText("Add one").click();
    await count(expected);
  }
  await page.reload();
  await count("2");
}

testNeeding("Chromium")(
  "a panel goes from create to pack, and keeps its state in the preview",
  async () => {
    using machine = new Machine();
    await machine.satchel(["plugin", "create", "Trip counter", "--template=panel"]);
    for (const step of ["validate", "test", "build", "pack"]) {
      assert.equal((await machine.satchel(["plugin", step, "trip-counter"])).code, 0, step);
    }
    await using preview = await startPreview(machine, PACKAGE);
    await using page = await openPage();
    await page.goto(preview.url);
    await clickTwiceThenReload(page);
    assert.match(await page.locator("#permissions").innerText(), /storage: Keep its own data/);

    const background = () =>
      panelOf(page).locator("html").evaluate((html) => getComputedStyle(html).backgroundColor);
    const light = await background();
    await page.getByText("Light / dark").click();
    await panelOf(page).getByText("Reset").click();
    await page.getByText("The count is back to zero.").waitFor();
    assert.notEqual(await background(), light);
  },
);

testNeeding("Chromium")(
  "the preview of a folder shows logs and errors as text, and follows edits",
  async () => {
    using machine = new Machine(
      pluginFiles('export const activate = (ctx) => ctx.log("<b>first</b>")'),
    );
    await using preview = await startPreview(machine, ".");
    await using page = await openPage();
    const logged = (hasText: string) => page.locator("#log li", { hasText }).waitFor();
    await page.goto(preview.url);
    await logged("<b>first</b>");
    machine.write(pluginFiles("\neval('1'); export function activate() {}"));
    await logged("src/index.js:2: eval is not allowed");
    machine.write(pluginFiles("export function activate() { setTimeout(() => null.late) }"));
    await logged("TypeError");

    const rebound = await new Promise((resolve) =>
      request(`${preview.url}/plugin`, { headers: { host: "evil.test" } }, resolve).end()
    );
    assert.equal(rebound.resume().statusCode, 403);
  },
);

testNeeding("Chromium", "Hermes")(
  "the agent makes a panel, and it runs as a tab of the dashboard",
  async () => {
    using machine = new Machine();
    const dir = "trip-counter";
    await using model = startModel(callThenAnswer([
      { tool: "create_plugin", args: { name: "Trip counter", template: "panel" } },
      { tool: "test_plugin", args: { dir } },
      { tool: "pack_plugin", args: { dir } },
    ], (results) => `Results: ${results.map(({ ok }) => ok)}`));
    await setUpHermes(machine, model.url);
    assert.match(
      (await machine.exec([HERMES, "-z", "Make a panel"])).stdout,
      /Results: true,true,true/,
    );
    assert.equal((await machine.satchel(["plugin", "install", PACKAGE])).code, 0);

    const command = [HERMES, "dashboard", "--no-open", "--skip-build", "--port=0"];
    machine.env.PYTHONUNBUFFERED = "1";
    await using dashboard = await startServer(machine, command);
    await using page = await openPage();
    await page.goto(dashboard.url);
    await page.getByRole("link", { name: "Trip counter" }).click();
    await clickTwiceThenReload(page);
    const screenshot = Deno.env.get("SATCHEL_TEST_SCREENSHOT");
    if (screenshot) await page.screenshot({ path: screenshot });
  },
);
