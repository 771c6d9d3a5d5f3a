/** What `doctor` tries: the settings, the relay, the grant and each room. */
import { messageOf } from "../../core/errors.ts";
import type { Check } from "../../core/feature.ts";
import { type Settings, valueAt } from "../../core/settings.ts";
import { isRecord } from "../../core/validate.ts";
import { diagnose } from "../diagnose.ts";
import { KIND } from "../event.ts";
import { callRelayTool } from "../facade/relay_tools.ts";
import { KEY_VARIABLE, parseIdentity } from "../identity.ts";
import { Relay } from "../relay/relay.ts";
import { resolveSettings } from "./settings.ts";

const PROBE_TIMEOUT_MS = 10_000;

const REPLY_KINDS: number[] = [KIND.message, KIND.threadReply];
const KINDS = [
  ...[...REPLY_KINDS, KIND.thread, KIND.typing, KIND.edit],
  ...[KIND.taskAccepted, KIND.taskProgress, KIND.taskResult, KIND.taskError],
];

export async function checkRooms({ env, config }: Settings): Promise<Check[]> {
  const extra = valueAt(config, "platforms", "tiny", "extra");
  const settings = resolveSettings({ env, extra: isRecord(extra) ? extra : {} });
  using relay = new Relay(settings.relayUrl, parseIdentity(env[KEY_VARIABLE]));
  const rooms = [...new Set([...settings.rooms, ...settings.homeRoom ? [settings.homeRoom] : []])];
  const warnings = settings.warnings.map((detail): Check => (
    {
      name: "tiny settings",
      status: "warn",
      detail,
      fix: "Mend it in .env, and restart the gateway.",
    }
  ));

  const { verdict, advice, state, missing } = await diagnose(relay, { rooms, kinds: KINDS });
  if (verdict !== "ok" && !(verdict === "needs-grant" && state === "active")) {
    return [...warnings, {
      name: "tiny",
      status: "fail",
      detail: `${relay.base}: ${verdict}`,
      fix: advice,
    }];
  }
  const watched = rooms.length > 0 ? rooms : [undefined];
  const roomChecks = await Promise.all(
    watched.map((room) => checkRoom(relay, room, missing?.rooms ?? [])),
  );
  return [...warnings, checkKinds(relay, missing?.kinds ?? []), ...roomChecks];
}

function checkKinds({ base, identity }: Relay, lacking: number[]): Check {
  const name = "tiny";
  if (lacking.length === 0) {
    return { name, status: "ok", detail: `${base} accepts ${identity.pubkey}` };
  }
  return {
    name,
    status: lacking.some((kind) => REPLY_KINDS.includes(kind)) ? "fail" : "warn",
    detail: `the grant lacks kinds ${lacking.join(", ")}`,
    fix: "Ask the relay's owner to add them. jobs=serve covers those from 43002 on.",
  };
}

/** Without a room, it checks the subscription to all of them. */
async function checkRoom(
  relay: Relay,
  room: string | undefined,
  ungranted: string[],
): Promise<Check> {
  const name = room ? `tiny room ${room}` : "tiny rooms";
  const fix = "Check its id, and ask the relay's owner to let this key in. Other rooms still work.";
  if (room && ungranted.includes(room)) {
    return { name, status: "fail", detail: "not in the grant", fix };
  }
  try {
    await relay.query([{ kinds: REPLY_KINDS, limit: 1, ...room && { "#h": [room] } }]);
  } catch (error) {
    return { name, status: "fail", detail: messageOf(error), fix };
  }
  // A subscription to an unknown or closed room is accepted, and stays empty. The tool says why.
  const read = { name: "read_room", arguments: { id: room, limit: 1 } };
  const result = room &&
    await callRelayTool(relay, read, AbortSignal.timeout(PROBE_TIMEOUT_MS)).catch(() => undefined);
  if (!result || !result.isError) return { name, status: "ok", detail: "readable" };
  return { name, status: "fail", detail: result.content[0]?.text ?? "not readable", fix };
}
