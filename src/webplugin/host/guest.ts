/**
 * Runs in the guest frame, and again in its Worker, before any plugin code. The plugin can tamper
 * with all of it, so the host trusts none of it.
 */
import { createContext, describe } from "../kit/context.ts";
import type { Level, Plugin, Theme } from "../kit/plugin.ts";
import type { FromGuest, ToGuest } from "./wire.ts";

const isFrame = typeof document !== "undefined";

function start(port: MessagePort, maxLength: number): void {
  const pending = new Map<number, PromiseWithResolvers<unknown>>();
  const pushes = new EventTarget();
  let lastId = 0;
  let plugin: Plugin | undefined;

  function send(message: FromGuest): void {
    const text = JSON.stringify(message);
    if (text.length > maxLength) {
      throw new Error(`A message can be ${maxLength} characters at most.`);
    }
    port.postMessage(text);
  }

  async function call<Result>(method: string, params = {}): Promise<Result> {
    send({ type: "call", id: ++lastId, method, params });
    const answer = Promise.withResolvers();
    pending.set(lastId, answer);
    return await answer.promise as Result;
  }

  function log(level: Level, ...values: unknown[]): void {
    call("log", { level, message: describe(values) }).catch(() => {});
  }

  async function activate(message: ToGuest & { type: "activate" }): Promise<void> {
    if (message.theme) applyTheme(message.theme);
    const url = URL.createObjectURL(new Blob([message.code], { type: "text/javascript" }));
    const exported = await import(url);
    plugin = exported.activate ? exported : exported.default;
    if (!plugin?.activate) throw new Error("The plugin exports no activate function.");
    const root = isFrame ? document.body : undefined;
    await plugin.activate(createContext(message.plugin, { call, pushes, root }));
  }

  port.onmessage = ({ data }) => {
    const message: ToGuest = JSON.parse(data);
    switch (message.type) {
      case "activate":
        return activate(message).then(
          () => send({ type: "activated" }),
          (error) => send({ type: "activated", error: describe([error]).slice(0, 2000) }),
        );
      case "deactivate":
        return Promise.resolve().then(() => plugin?.deactivate?.())
          .catch((error) => log("error", error))
          .then(() => send({ type: "deactivated" }));
      case "result": {
        const answer = pending.get(message.id);
        pending.delete(message.id);
        const { result, error } = message;
        return error === undefined ? answer?.resolve(result) : answer?.reject(new Error(error));
      }
      case "event":
        return pushes.dispatchEvent(
          new CustomEvent(`event:${message.name}`, { detail: message.data }),
        );
      case "theme":
        applyTheme(message.theme);
        return pushes.dispatchEvent(new CustomEvent("theme", { detail: message.theme }));
    }
  };

  const levels = { log: "info", info: "info", warn: "warning", error: "error" } as const;
  for (const [name, level] of Object.entries(levels)) {
    Reflect.set(console, name, log.bind(null, level));
  }
  addEventListener("error", (event) => log("error", event.error ?? event.message));
  addEventListener("unhandledrejection", (event) => log("error", event.reason));
}

function applyTheme({ mode, ...values }: Theme): void {
  if (!isFrame) return;
  const { style } = document.documentElement;
  style.colorScheme = mode;
  for (const [name, value] of Object.entries(values)) style.setProperty(`--theme-${name}`, value);
}

const ownSource = isFrame ? document.currentScript!.textContent! : "";

addEventListener("message", function receivePort({ source, data, ports: [port] }: MessageEvent) {
  // Another plugin can post to this frame, and must not be taken for the host.
  if (!port || (isFrame && source !== parent)) return;
  removeEventListener("message", receivePort);
  if (!isFrame || data.hasPanel) return start(port, data.maxLength);
  // A classic Worker, since a module Worker cannot start in a frame with no origin.
  new Worker(URL.createObjectURL(new Blob([ownSource]))).postMessage(data, [port]);
});
