import type { Level } from "../kit/plugin.ts";

const SHOWN_MS = 5000;
const MAX_SHOWN = 3;
const EDGES: Record<Level, string> = { info: "#4c8dff", warning: "#e0a030", error: "#e5534b" };

/** Returns a function that shows a plugin's notifications in a corner of `stage`. */
export function noticesOver(stage: HTMLElement): (message: string, level: Level) => void {
  const stack = stage.appendChild(document.createElement("div"));
  stack.setAttribute("role", "status");
  stack.style.cssText = "position: absolute; right: 16px; bottom: 16px; display: grid; gap: 8px; " +
    "max-width: 360px; pointer-events: none";
  return (message, level) => {
    const notice = stack.appendChild(document.createElement("div"));
    notice.textContent = message;
    notice.style.cssText = "padding: 10px 14px; border-radius: 6px; background: #23272e; " +
      "color: #f2f4f7; font: 14px/1.4 system-ui, sans-serif; text-transform: none; " +
      `max-height: 120px; overflow: hidden; border-left: 4px solid ${EDGES[level]}`;
    if (stack.childElementCount > MAX_SHOWN) stack.firstElementChild?.remove();
    setTimeout(() => notice.remove(), SHOWN_MS);
  };
}
