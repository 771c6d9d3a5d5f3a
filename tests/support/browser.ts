import { chromium, type Page } from "playwright-core";
import { type Machine, SATCHEL } from "./machine.ts";
import { CHROMIUM } from "./needs.ts";
import { awaitOutput } from "./processes.ts";

/** A page in real Chromium that can resolve no name but loopback's. */
export async function openPage() {
  const browser = await chromium.launch({
    executablePath: CHROMIUM,
    args: ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  const page = await browser.newPage({ viewport: { width: 1100, height: 620 } });
  page.setDefaultTimeout(60_000);
  return Object.assign(page, { [Symbol.asyncDispose]: () => browser.close() });
}

/** The document of the page's one panel. */
export function panelOf(page: Page) {
  return page.frameLocator("iframe[sandbox]").frameLocator("iframe");
}

/** Starts a command that serves pages, and waits for the address that it prints. */
export async function startServer(machine: Machine, command: string[]) {
  const child = machine.spawn(command);
  const errors = new Response(child.stderr).text();
  const [url] = await awaitOutput(child.stdout, /http:\/\/127\.0\.0\.1:[1-9]\d*/);
  return {
    url,
    async [Symbol.asyncDispose]() {
      child.kill();
      await Promise.all([child.stdin.close(), child.status, errors]);
    },
  };
}

export function startPreview(machine: Machine, target: string) {
  return startServer(machine, [SATCHEL, "plugin", "preview", "--port=0", target]);
}
