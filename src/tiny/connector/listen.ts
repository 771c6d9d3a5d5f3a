/** Follows the watched rooms. Each has its own subscription, so a refused one stops no other. */
import { messageOf } from "../../core/errors.ts";
import { ALL_ROOMS } from "./cursors.ts";
import { Intake, WATCHED_KINDS } from "./intake.ts";
import { type Parts, prune } from "./parts.ts";
import { type ImportedCursor, readOriginalCursor } from "./shared_files.ts";
import type { Turns } from "./turns.ts";

const RETRY_POLL_MS = 500;
const HOUSEKEEPING_MS = 300_000;

export function listen(parts: Parts, turns: Turns): void {
  const { settings, cursors, relay, outbox, notify, log } = parts;
  const scopes = settings.rooms.length > 0 ? settings.rooms : [ALL_ROOMS];
  const intake = new Intake(parts, turns);
  const states = new Map<string, "live" | Error>();
  let reported: boolean | undefined;

  function update(scope: string, state: "live" | Error): void {
    if (state !== "live" && String(state) !== String(states.get(scope))) {
      log(`${scope === ALL_ROOMS ? "all rooms" : `room ${scope}`}: ${state.message}`);
    }
    states.set(scope, state);
    const connected = [...states.values()].includes("live");
    if (connected === reported || (!connected && states.size < scopes.length)) return;
    reported = turns.isConnected = connected;
    notify({ event: "status", connected, reason: state === "live" ? undefined : state.message });
    if (connected) outbox.resume();
  }

  cursors.watch(scopes, importCursor(parts));
  prune(parts);
  for (const scope of scopes) {
    const rooms = scope === ALL_ROOMS ? {} : { "#h": [scope] };
    relay.subscribe({ kinds: WATCHED_KINDS, since: cursors.since(scope), ...rooms }, {
      live: () => update(scope, "live"),
      down: (error) => update(scope, error),
      events: (events) => intake.receive(scope, events),
    });
  }
  setInterval(() => turns.advance(), RETRY_POLL_MS);
  setInterval(() => {
    prune(parts);
    // The grant's rate may have been raised.
    outbox.resume();
  }, HOUSEKEEPING_MS);
}

function importCursor({ hermesHome, settings, relay, log }: Parts): ImportedCursor | undefined {
  try {
    return readOriginalCursor(hermesHome, settings, relay.identity.pubkey);
  } catch (error) {
    log(messageOf(error));
    return undefined;
  }
}
