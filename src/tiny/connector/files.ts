/** Attachments on their way between Hermes and a room. */
import { basename, extname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { backoffMs } from "../../core/backoff.ts";
import { messageOf, UserError } from "../../core/errors.ts";
import { statIfPresent } from "../../core/paths.ts";
import type { NostrEvent } from "../event.ts";
import { attachmentsOf, fetchAttachment, MAX_FILE_BYTES, upload } from "../relay/attachments.ts";
import { isTransient } from "../relay/errors.ts";
import { MAX_BODY_MIB } from "../relay/http.ts";
import type { Relay } from "../relay/relay.ts";
import { clip } from "../text.ts";

/** As many as the relay's own client lets a message have. */
const MAX_FILES = 8;
const ATTEMPTS = 6;
const RETRY = { firstMs: 1000, longestMs: 30_000 };
const UNKNOWN_TYPE = "application/octet-stream";

export interface ReceivedFile {
  name: string;
  type: string;
  /** Base64. */
  data: string;
}

export interface FileToSend {
  room: string;
  path: string;
  name?: string | null;
  type?: string | null;
}

/** The files of a message, and a line for the agent about each that had to be left out. */
export async function receiveFiles(
  relay: Relay,
  event: NostrEvent,
): Promise<{ files: ReceivedFile[]; notes: string[] }> {
  const attachments = attachmentsOf(event);
  const files: ReceivedFile[] = [];
  const notes: string[] = [];
  for (const attachment of attachments.slice(0, MAX_FILES)) {
    const name = safeName(attachment.filename || `attachment${extname(attachment.url ?? "")}`);
    try {
      const data = await patiently(() => fetchAttachment(relay, attachment));
      files.push({ name, type: attachment.m ?? UNKNOWN_TYPE, data: data.toString("base64") });
    } catch (error) {
      notes.push(
        `[The attachment ${JSON.stringify(name)} was skipped: ${clip(messageOf(error), 200)}]`,
      );
    }
  }
  if (attachments.length > MAX_FILES) {
    notes.push(`[Only the first ${MAX_FILES} attachments were read]`);
  }
  return { files, notes };
}

/** Uploads a file. A message shows it when it has both the `tag` and the `link`. */
export async function sendFile(
  relay: Relay,
  { room, path, ...file }: FileToSend,
): Promise<{ name: string; tag: string[]; link: string }> {
  const info = statIfPresent(path);
  if (!info?.isFile) throw new UserError(`There is no file ${path}.`);
  if (info.size > MAX_FILE_BYTES) throw new UserError(`${path} is over ${MAX_BODY_MIB} MiB.`);
  const data = await Deno.readFile(path);
  const name = safeName(file.name || path);
  const type = file.type || UNKNOWN_TYPE;
  const { url, sha256 } = await patiently(() =>
    upload(relay, { room, filename: name, type, data })
  );
  const label = name.replace(/[\\[\]]/g, "\\$&");
  return {
    name,
    tag: [
      "imeta",
      `url ${url}`,
      `m ${type}`,
      `filename ${name}`,
      `x ${sha256}`,
      `size ${data.length}`,
    ],
    link: `${/^(image|video)\//.test(type) ? "!" : ""}[${label}](${url})`,
  };
}

/** Short enough for any file system, and keeping its extension. */
function safeName(path: string): string {
  return [...basename(path).replace(/[\p{Cc}\\]/gu, "_")].slice(-60).join("");
}

/** Rides out an outage of half a minute. */
async function patiently<Result>(work: () => Promise<Result>): Promise<Result> {
  for (let attempt = 1;; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (!isTransient(error) || attempt === ATTEMPTS) throw error;
      await sleep(backoffMs(attempt, RETRY));
    }
  }
}
