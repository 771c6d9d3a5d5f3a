/**
 * Two nested frames, neither with an origin. The guest's own policy cannot stop it from navigating
 * itself to a URL that carries data away; the policy of the wrapper around it can.
 */

/** `guest.ts`, bundled by the build. */
declare const GUEST_SCRIPT: string;

const POLICY = [
  "default-src 'none'",
  "script-src 'unsafe-inline' blob:",
  "style-src 'unsafe-inline'",
  "img-src data: blob:",
  "font-src data:",
  "worker-src blob:",
  "frame-src 'none'",
  "base-uri 'none'",
  "form-action 'none'",
].join("; ");

const FILL = "display: block; width: 100%; height: 100%; border: 0";

const WRAPPER_SCRIPT = `
addEventListener("message", function receivePort({ source, data, ports }) {
  if (source !== parent) return;
  removeEventListener("message", receivePort);
  const guest = document.createElement("iframe");
  guest.sandbox = "allow-scripts";
  guest.title = data.title;
  guest.srcdoc = data.page;
  guest.addEventListener("load", () => guest.contentWindow.postMessage(data.start, "*", [...ports]), {
    once: true,
  });
  document.body.append(guest);
});`;

const WRAPPER_STYLE = `html, body { height: 100%; margin: 0 } iframe { ${FILL} }`;

const GUEST_STYLE = `
html {
  background: var(--theme-background, Canvas);
  color: var(--theme-foreground, CanvasText);
  font: 15px/1.5 var(--theme-font, system-ui, sans-serif);
}
body { margin: 0 }`;

/** The policy comes first, and nothing of a plugin's is ever spliced in. */
function page(style: string, script: string): string {
  return `<!doctype html><meta http-equiv="Content-Security-Policy" content="${POLICY}">` +
    `<meta charset="utf-8"><style>${style}</style><script>${script}</script><body>`;
}

export interface FrameOptions {
  title: string;
  /** Without a panel the frames are hidden, and the plugin runs in a Worker inside them. */
  hasPanel: boolean;
  maxLength: number;
}

/** Adds the frames to `container`. The port is handed over once, and is the plugin's identity. */
export function openFrames(
  container: HTMLElement,
  { title, ...start }: FrameOptions,
): { frame: HTMLIFrameElement; port: MessagePort } {
  const { port1, port2 } = new MessageChannel();
  const frame = document.createElement("iframe");
  frame.setAttribute("sandbox", "allow-scripts");
  frame.referrerPolicy = "no-referrer";
  frame.title = title;
  frame.style.cssText = start.hasPanel ? FILL : "display: none";
  frame.srcdoc = page(WRAPPER_STYLE, WRAPPER_SCRIPT);
  frame.addEventListener("load", () => {
    const guest = { title, start, page: page(GUEST_STYLE, GUEST_SCRIPT) };
    frame.contentWindow?.postMessage(guest, "*", [port2]);
  }, { once: true });
  container.append(frame);
  return { frame, port: port1 };
}
