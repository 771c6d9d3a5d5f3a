/** The script of the preview page. */
import { messageOf } from "../../core/errors.ts";
import { parseJson } from "../../core/validate.ts";
import { PluginHost, THEMES } from "../host/plugin_host.ts";
import type { Json, Level, Manifest, Theme } from "../kit/plugin.ts";
import { describePermissions } from "../manifest.ts";
import { noticesOver } from "./notices.ts";

/** What the server says of the plugin as it is now. */
export type Snapshot = { revision: string; manifest?: Manifest; code?: string; problems: string[] };

const POLL_MS = 400;
const MAX_LOG_LINES = 500;

const element = (id: string) => document.getElementById(id)!;
const setState = (text: string) => void (element("state").textContent = text);
const notify = noticesOver(element("stage"));

function listItem(textContent: string, className = ""): HTMLElement {
  return Object.assign(document.createElement("li"), { textContent, className });
}

function log(message: string, level: Level): void {
  const list = element("log");
  list.append(listItem(message, level));
  if (list.childElementCount > MAX_LOG_LINES) list.firstElementChild?.remove();
  list.scrollTop = list.scrollHeight;
}

function fail(reason: string): void {
  setState("Not running");
  log(reason, "error");
}

const host = new PluginHost({
  onNotification: (_, message, level) => notify(message, level),
  onTitle: (_, title) => element("title").textContent = title,
  onLog: (_, message, level) => log(message, level),
  onStop: (_, reason) => fail(reason),
});

function setMode(mode: Theme["mode"]): void {
  const { background, foreground } = THEMES[mode];
  Object.assign(document.documentElement.style, {
    colorScheme: mode,
    background,
    color: foreground,
  });
  host.setTheme(THEMES[mode]);
}

function show({ manifest, code, problems }: Snapshot): void {
  element("log").replaceChildren();
  if (!manifest || code === undefined) return problems.forEach(fail);
  for (const problem of problems) log(problem, "warning");
  document.title = element("title").textContent = manifest.name;
  const lines = describePermissions(manifest).map(([name, text]) => `${name}: ${text}`);
  element("permissions").replaceChildren(...(lines[0] ? lines : ["None"]).map((l) => listItem(l)));
  setState("Activating");
  const where = manifest.permissions.includes("panel") ? "" : " in a Worker, with no panel";
  host.load({ manifest, code, container: element("stage") }).then(
    () => setState(`Version ${manifest.version} is running${where}`),
    (error) => shown?.code === code && fail(messageOf(error)),
  );
}

let shown: Snapshot | undefined;

async function poll(): Promise<void> {
  const response = await fetch(`plugin?shown=${shown?.revision}`);
  if (response.status === 204) return;
  const [previous, next]: [Snapshot | undefined, Snapshot] = [shown, await response.json()];
  shown = next;
  if (previous?.manifest) await host.unload(previous.manifest.id);
  show(next);
}

element("mode").addEventListener("click", () => {
  setMode(document.documentElement.style.colorScheme === "dark" ? "light" : "dark");
});
element("event").addEventListener("submit", (event) => {
  event.preventDefault();
  const { name, data } = Object.fromEntries(new FormData(event.target as HTMLFormElement));
  host.emit(String(name), (parseJson(String(data)) ?? (data || null)) as Json);
});
setMode(matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

while (true) {
  await poll().catch(() => setState("The preview server is not answering"));
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
