/**
 * Tinyrelay: a Nostr relay with rooms, grants and tools. This loads the signing code, so whatever
 * runs for every command or backend must import it dynamically.
 */
export { checkRooms } from "./connector/checks.ts";
export { diagnose } from "./diagnose.ts";
export { Facade } from "./facade/facade.ts";
export { generateKeys, KEY_VARIABLE, parseIdentity } from "./identity.ts";
export { callMethod } from "./methods.ts";
export { Relay } from "./relay/relay.ts";
export { type Lines, serveRpc } from "./rpc.ts";
export { splitList } from "./text.ts";
export { EXIT_CODES } from "./verdict.ts";

/** Loaded apart, since only the connector needs SQLite. */
export function loadConnector(): Promise<typeof import("./connector/serve.ts")> {
  return import("./connector/serve.ts");
}
