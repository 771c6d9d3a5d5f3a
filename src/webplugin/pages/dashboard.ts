/** The script of a plugin's tab. It runs with the dashboard's authority; the plugin never does. */
import { messageOf } from "../../core/errors.ts";
import { PluginHost } from "../host/plugin_host.ts";
import type { Theme } from "../kit/plugin.ts";
import { noticesOver } from "./notices.ts";

declare const __HERMES_PLUGINS__: { register(name: string, component: () => unknown): void };
declare const __HERMES_PLUGIN_SDK__: {
  React: {
    createElement(type: string, props: object): unknown;
    useRef(initial: null): { current: HTMLElement | null };
    useLayoutEffect(effect: () => () => void, dependencies: []): void;
  };
};

// Its own address holds the plugin's name, and the prefix of any proxy.
const script = new URL((document.currentScript as HTMLScriptElement).src);
const name = script.pathname.split("/").at(-2)!;

function currentTheme(): Theme {
  const style = getComputedStyle(document.documentElement);
  const background = style.getPropertyValue("--background-base") || "#041c1c";
  const foreground = style.getPropertyValue("--midground-base") || "#ffe6cb";
  const font = style.getPropertyValue("--theme-font-sans") || "system-ui, sans-serif";
  const mode = brightness(background) < brightness(foreground) ? "dark" : "light";
  return { mode, background, foreground, accent: foreground, font };
}

/** A canvas understands every way of writing a colour. */
function brightness(colour: string): number {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d")!;
  canvas.fillStyle = colour;
  canvas.fillRect(0, 0, 1, 1);
  return canvas.getImageData(0, 0, 1, 1).data.slice(0, 3).reduce((sum, value) => sum + value);
}

/** Runs the plugin in `stage`, and returns a function that stops it. */
function mount(stage: HTMLElement): () => void {
  const status = stage.appendChild(document.createElement("p"));
  const notify = noticesOver(stage);
  const host = new PluginHost({
    theme: currentTheme(),
    onNotification: (_, message, level) => notify(message, level),
    onTitle: (_, title) => stage.setAttribute("aria-label", title),
    onLog: (_, message) => console.log(`[${name}]`, message),
    onStop: (_, reason) => status.textContent = `The plugin was stopped. ${reason}`,
  });
  const themeWatch = new MutationObserver(() => host.setTheme(currentTheme()));
  themeWatch.observe(document.documentElement, { attributeFilter: ["style", "class"] });

  const left = new AbortController();
  fetch(new URL("guest.json", script), { signal: left.signal })
    .then((response) => response.json())
    .then((guest) => host.load({ ...guest, container: stage }))
    .then(({ permissions }) => {
      if (!permissions.includes("panel")) {
        status.textContent = "The plugin is running. It has no panel.";
      }
    }, (error) => status.textContent = messageOf(error));

  return () => {
    left.abort();
    themeWatch.disconnect();
    // React is about to remove the tab. Only `moveBefore` can keep frames alive for `deactivate`.
    const parking = document.body.appendChild(document.createElement("div"));
    parking.hidden = true;
    for (const frame of stage.querySelectorAll("iframe")) {
      if (frame.isConnected) parking.moveBefore?.(frame, null);
    }
    stage.replaceChildren();
    host.dispose().finally(() => parking.remove());
  };
}

function Tab(): unknown {
  const { createElement, useLayoutEffect, useRef } = __HERMES_PLUGIN_SDK__.React;
  const ref = useRef(null);
  useLayoutEffect(() => mount(ref.current!), []);
  const style = { position: "relative", height: "calc(100dvh - 7rem)", minHeight: "20rem" };
  return createElement("section", { ref, style });
}

__HERMES_PLUGINS__.register(name, Tab);
