/** One plugin's frames and port, from activation to removal, within the host's bounds. */
import { messageOf } from "../../core/errors.ts";
import { parseJson } from "../../core/validate.ts";
import type { Permission } from "../kit/plugin.ts";
import { openFrames } from "./frames.ts";
import { type Caller, dispatch } from "./methods.ts";
import { type FromGuest, fromGuest, type ToGuest } from "./wire.ts";

/** Refusing costs the host time too, so a plugin this far over its rate is stopped. */
const FLOOD_FACTOR = 10;

export class RunningPlugin {
  readonly #removal = new AbortController();
  readonly #activated = Promise.withResolvers<void>();
  readonly #deactivated = Promise.withResolvers<void>();
  readonly #caller: Caller;
  readonly #frame: HTMLIFrameElement;
  readonly #port: MessagePort;
  #isActive = false;
  #pending = 0;
  #second = { start: 0, messages: 0 };

  constructor(container: HTMLElement, caller: Omit<Caller, "signal">) {
    this.#caller = { ...caller, signal: this.#removal.signal };
    const { frame, port } = openFrames(container, {
      title: caller.manifest.name,
      hasPanel: this.#may("panel"),
      maxLength: caller.limits.messageLength,
    });
    this.#frame = frame;
    this.#port = port;
    port.onmessage = ({ data }) => this.#receive(data);
  }

  get isRemoved(): boolean {
    return this.#removal.signal.aborted;
  }

  async activate(code: string): Promise<void> {
    const { manifest: { id, name, version, permissions }, limits, theme } = this.#caller;
    const plugin = { id, name, version, permissions };
    this.#send({ type: "activate", plugin, code, theme: this.#may("theme") ? theme() : undefined });
    const late = `It did not finish activating within ${limits.activateMs / 1000} s.`;
    const timer = setTimeout(() => this.#stop(late), limits.activateMs);
    await this.#activated.promise.finally(() => clearTimeout(timer));
  }

  async deactivate(): Promise<void> {
    if (this.#isActive) {
      this.#send({ type: "deactivate" });
      const timer = setTimeout(this.#deactivated.resolve, this.#caller.limits.deactivateMs);
      await this.#deactivated.promise;
      clearTimeout(timer);
    }
    this.#remove("It was unloaded while it was activating.");
  }

  /** Sends `message` only if the plugin has `permission`. */
  push(permission: Permission, message: ToGuest): void {
    if (this.#may(permission)) this.#send(message);
  }

  #may(permission: Permission): boolean {
    return this.#caller.manifest.permissions.includes(permission);
  }

  #send(message: ToGuest): void {
    this.#port.postMessage(JSON.stringify(message));
  }

  #receive(data: unknown): void {
    if (this.isRemoved) return;
    const { messageLength, callsPerSecond } = this.#caller.limits;
    const now = performance.now();
    if (now - this.#second.start >= 1000) this.#second = { start: now, messages: 0 };
    if (++this.#second.messages > FLOOD_FACTOR * callsPerSecond) {
      return this.#stop("It flooded the host with messages.");
    }
    const fits = typeof data === "string" && data.length <= messageLength;
    const message = fits ? fromGuest.safeParse(parseJson(data)).data : undefined;
    if (!message) this.#stop("It sent a message that was malformed or too large.");
    else if (message.type === "call") this.#answer(message);
    else if (message.type === "deactivated") this.#deactivated.resolve();
    else if (message.error !== undefined) this.#stop(message.error.slice(0, 2000));
    else {
      this.#isActive = true;
      this.#activated.resolve();
    }
  }

  async #answer({ id, method, params }: FromGuest & { type: "call" }): Promise<void> {
    const { limits: { callsPerSecond, pendingCalls }, options, manifest } = this.#caller;
    const refuse = (error: string) => this.#send({ type: "result", id, error });
    if (this.#second.messages > callsPerSecond) {
      return refuse(`A plugin can make ${callsPerSecond} calls a second at most.`);
    }
    if (this.#pending >= pendingCalls) {
      return refuse(`A plugin can wait for ${pendingCalls} calls at once at most.`);
    }
    this.#pending++;
    try {
      this.#send({ type: "result", id, result: await dispatch(method, params, this.#caller) });
    } catch (error) {
      refuse(messageOf(error));
      options.onLog?.(manifest, `${method.slice(0, 100)} failed: ${messageOf(error)}`, "warning");
    } finally {
      this.#pending--;
    }
  }

  #stop(reason: string): void {
    const wasActive = this.#isActive;
    this.#remove(reason);
    if (wasActive) this.#caller.options.onStop?.(this.#caller.manifest, reason);
  }

  #remove(reason: string): void {
    this.#isActive = false;
    this.#removal.abort();
    this.#port.close();
    this.#frame.remove();
    this.#deactivated.resolve();
    this.#activated.reject(new Error(`${this.#caller.manifest.name} did not start. ${reason}`));
  }
}
