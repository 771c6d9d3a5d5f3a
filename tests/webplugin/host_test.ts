import assert from "node:assert/strict";
import { buildHostLibrary } from "../../src/packaging/assets.ts";
import { openPage } from "../support/browser.ts";
import { serve } from "../support/loopback.ts";
import { Machine, SECRET } from "../support/machine.ts";
import { testNeeding } from "../support/needs.ts";
import { manifestOf } from "../support/plugins.ts";
import { eventually } from "../support/processes.ts";

const test = testNeeding("Chromium");
const [LIBRARY, TYPES] = (await buildHostLibrary()).map(({ data }) => Buffer.from(data).toString());

/** A web UI that embeds the library, with a secret of its own to lose. */
async function embed(limits = {}) {
  const stack = new AsyncDisposableStack();
  const site = stack.use(
    serve(({ url }) =>
      url.endsWith("/plugin-host.js")
        ? new Response(LIBRARY, { headers: { "content-type": "text/javascript" } })
        : new Response(`<link rel="icon" href="data:,"><title>${SECRET}</title><body>`, {
          headers: { "content-type": "text/html" },
        })
    ),
  );
  const page = stack.use(await openPage());
  await page.goto(site.url);
  await page.evaluate(`import("/plugin-host.js").then(({ PluginHost, THEMES }) => {
    const heard = [];
    const hear = (kind) => (plugin, text) => heard.push(kind + " " + plugin.id + ": " + text);
    Object.assign(window, { heard, THEMES, host: new PluginHost({
      limits: ${JSON.stringify({ activateMs: 50_000, ...limits })},
      onLog: hear("log"), onStop: hear("stop"), onNotification: hear("notice"), onTitle: hear("title"),
    }) });
  })`);
  const heard = () => page.evaluate("heard");
  const hear = (pattern: RegExp) =>
    eventually(String(pattern), async () => (await heard()).find((line) => pattern.test(line)));

  /** Loads a plugin whose `activate` is `body`. Resolves to the error, if there was one. */
  const load = (body: string, manifest = {}, { granted, rest = "" } = {}) =>
    page.evaluate(
      (options) => host.load({ ...options, container: document.body }).then(() => null, String),
      {
        manifest: manifestOf(manifest),
        granted,
        code: `export async function activate(ctx) { ${body} }${rest}`,
      },
    );

  /** Has a plugin try each expression, and gives each one's value or error. */
  async function attempt(expressions: string[], manifest = {}, options = {}) {
    const tries = expressions.map((text) =>
      `await (async () => ${text})().then((v) => v ?? null, String)`
    );
    const id = `try${crypto.randomUUID()}`;
    const body = `ctx.log(JSON.stringify([${tries.join(",")}]))`;
    assert.equal(await load(body, { ...manifest, id }, options), null);
    return JSON.parse((await hear(new RegExp(`^log ${id}: \\[`))).replace(/^[^[]*/, ""));
  }
  return {
    page,
    site,
    heard,
    hear,
    load,
    attempt,
    [Symbol.asyncDispose]: () => stack.disposeAsync(),
  };
}

test("a plugin gets nothing from the page, the network or by navigating itself", async () => {
  await using decoy = serve(() => new Response(null, { status: 204 }));
  await using ui = await embed();
  const common = [
    `fetch("${decoy.url}")`,
    `fetch("${ui.site.url}")`,
    `import("${decoy.url}")`,
    'eval("1")',
    'indexedDB.open("a")',
  ];
  const inPanel = [
    "top.document.title",
    "parent.document.title",
    "localStorage.length",
    "document.cookie",
    `top.location = "${decoy.url}"`,
    `parent.location = "${decoy.url}"`,
    `open("${decoy.url}").closed`,
  ];
  const outcomes = [
    ...await ui.attempt([...common, ...inPanel], { permissions: ["panel"] }),
    ...await ui.attempt([...common, "document.title", `importScripts("${decoy.url}")`]),
  ];
  for (const outcome of outcomes) assert.match(outcome, /^\w*Error: /);

  await ui.load(
    `document.body.innerHTML = '<img src="${decoy.url}/image"><iframe src="${decoy.url}/frame"></iframe>';
    setTimeout(() => location = "${decoy.url}/navigated?secret", 50)`,
    { permissions: ["panel"] },
  );
  await eventually(
    "the navigation to be refused",
    () =>
      ui.page.frames().filter((frame) =>
        frame.url().startsWith("chrome-error:") &&
        frame.parentFrame().parentFrame() === ui.page.mainFrame()
      ).length,
  );
  assert.deepEqual(decoy.paths, []);
  assert.deepEqual(ui.site.paths, ["/", "/plugin-host.js"]);
});

test("the host refuses each call whose permission was not declared, or not granted", async () => {
  await using ui = await embed();
  const calls = [
    'ctx.storage.set("a", 1)',
    'ctx.notifications.show("a")',
    'ctx.panel.setTitle("a")',
    "ctx.theme.get()",
    'ctx.fetch("https://a.test")',
  ];
  const all = ["panel", "notifications", "storage", "events", "theme", "fetch"];
  // The plugin's own copy of its permissions is its to change, and must decide nothing.
  const forge = `ctx.plugin.permissions.push(...${JSON.stringify(all)})`;
  for (const [manifest, options] of [[{}, {}], [{ permissions: all }, { granted: [] }]]) {
    const [, ...outcomes] = await ui.attempt([forge, ...calls], manifest, options);
    for (const outcome of outcomes) assert.match(outcome, /needs the permission/);
  }
  const listen =
    `${forge}; ctx.events.on("e", ctx.log); ctx.theme.onChange(({ mode }) => ctx.log(mode))`;
  await ui.load(listen, { id: "deaf" }, {
    rest: 'export const deactivate = () => console.log("bye")',
  });
  await ui.load(listen, { id: "hearing", permissions: ["events", "theme"] });
  await ui.page.evaluate(
    'host.emit("e", { a: 1 }); host.setTheme(THEMES.dark); host.unload("deaf")',
  );
  await ui.hear(/^log hearing: dark/);
  const lines = (await ui.heard()).filter((line) => !line.startsWith("log try"));
  assert.deepEqual(lines.sort(), ["log deaf: bye", "log hearing: dark", 'log hearing: {"a":1}']);
  assert.equal(await ui.page.evaluate("localStorage.length"), 0);
});

test("storage is each plugin's own, and bounded", async () => {
  await using ui = await embed({ storageLength: 200 });
  const storage = { permissions: ["storage"] };
  const outcomes = await ui.attempt([
    'ctx.storage.set("__proto__", { a: [1] })',
    'ctx.storage.set("gone", null).then(() => ctx.storage.delete("gone"))',
    'ctx.storage.get("__proto__")',
    "ctx.storage.keys()",
    'ctx.storage.set("big", "x".repeat(200))',
  ], storage);
  assert.deepEqual(outcomes.slice(0, 4), [null, null, { a: [1] }, ["__proto__"]]);
  assert.match(outcomes[4], /200 characters at most/);
  assert.deepEqual(await ui.attempt(["ctx.storage.keys()"], storage), [[]]);
});

test("fetch reaches declared origins only, with no cookies, redirects or huge bodies", async () => {
  await using decoy = serve(() => new Response());
  await using ui = await embed({ fetchBytes: 100 });
  await ui.page.context().addCookies([{
    name: "a",
    value: SECRET,
    url: "https://api.test",
    sameSite: "None",
    secure: true,
  }]);
  await ui.page.route("https://*.test/**", async (route) => {
    const request = route.request();
    const headers = { "access-control-allow-origin": "*", "location": decoy.url };
    if (request.url().endsWith("/away")) return route.fulfill({ status: 302, headers });
    const echo = JSON.stringify([request.postData(), (await request.allHeaders()).cookie]);
    return route.fulfill({
      headers,
      body: request.url().endsWith("/big") ? "x".repeat(101) : echo,
    });
  });
  const get = (url: string) => `ctx.fetch("${url}").then(({ status }) => status)`;
  const [echoed, ...refused] = await ui.attempt([
    'ctx.fetch("https://api.test/echo", { method: "POST", body: "é" }).then((r) => r.json())',
    ...["https://other.test", "https://api.test@other.test", ui.site.url, decoy.url].map(get),
    ...["https://api.test/away", "https://api.test/big"].map(get),
  ], { permissions: ["fetch"], origins: ["https://api.test"] });
  assert.deepEqual(echoed, ["é", null]);
  for (const outcome of refused) assert.match(outcome, /^Error: /);
  assert.match(refused.at(-1), /100 bytes at most/);
  assert.deepEqual(decoy.paths, []);
});

test("a plugin that throws, hangs, spins or floods harms no other", async () => {
  await using ui = await embed({ callsPerSecond: 20, messageLength: 5000 });
  await ui.load('ctx.events.on("ping", () => ctx.log("pong"))', {
    id: "good",
    permissions: ["events", "panel"],
  });
  assert.match(await ui.load('throw new Error("broken")'), /Demo did not start\. Error: broken/);
  assert.match(await ui.load("}}"), /SyntaxError/);
  assert.match(await ui.load("", { id: "good" }), /already loaded/);
  assert.match(await ui.load("", { id: "Bad Id" }), /manifest is not valid/);

  await ui.load("setTimeout(() => { for (let i = 0; i < 5000; i++) ctx.log(i) })", { id: "flood" });
  await ui.hear(/^stop flood: .*flooded/);
  const bypass = `const post = MessagePort.prototype.postMessage;
    MessagePort.prototype.postMessage = function () { post.call(this, " ".repeat(6000) + '{"type":"activated"}') }`;
  assert.match(await ui.load(bypass), /too large/);

  await ui.page.evaluate("host.options.limits.activateMs = 1500");
  for (const body of ["await new Promise(() => {})", "for (;;);"]) {
    assert.match(await ui.load(body), /did not finish activating/);
  }
  await ui.page.evaluate('host.emit("ping")');
  await ui.hear(/^log good: pong/);
  assert.equal(await ui.page.locator("iframe").count(), 1);
});

Deno.test("the library's types describe it to an embedder", async () => {
  using machine = new Machine({
    "plugin-host.d.ts": TYPES,
    "plugin-host.js": LIBRARY,
    "ui.ts": `// @ts-types="./plugin-host.d.ts"
      import { PluginHost, THEMES } from "./plugin-host.js";
      const host: PluginHost = new PluginHost({ theme: THEMES.dark, onLog: (plugin) => plugin.id });
      // @ts-expect-error: there is no such permission
      host.load({ manifest: {}, code: "", container: document.body, granted: ["root"] });`,
  });
  const { code, stderr } = await machine.exec([Deno.execPath(), "check", "ui.ts"]);
  assert.equal(code, 0, stderr);
});
