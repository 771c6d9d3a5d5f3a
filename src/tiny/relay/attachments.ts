/** Files in rooms, checked both ways for origin, size and hash. */
import { basename } from "node:path";
import * as z from "zod";
import { sha256 } from "../../core/digest.ts";
import { UserError } from "../../core/errors.ts";
import type { NostrEvent } from "../event.ts";
import { jsonOf, MAX_BODY_MIB, refusalOf } from "./http.ts";
import type { Relay } from "./relay.ts";

export const MAX_FILE_BYTES = MAX_BODY_MIB * 1024 * 1024;

const MEDIA_PATH = /^\/media\/([0-9a-f]{64})(\.[a-z0-9]{1,8})?$/;

const descriptorSchema = z.looseObject({ url: z.string(), sha256: z.string() });

export interface Upload {
  room: string;
  filename?: string;
  /** The relay works it out when there is none. */
  type?: string;
  data: Uint8Array<ArrayBuffer>;
}

/** The fields of an `imeta` tag, as its author wrote them. */
export type Attachment = Partial<Record<"url" | "m" | "filename" | "x" | "size", string>>;

/** Stores a file in a room, and returns the relay's description of it. */
export async function upload(
  relay: Relay,
  { room, filename, type, data }: Upload,
): Promise<z.output<typeof descriptorSchema>> {
  if (data.length === 0 || data.length > MAX_FILE_BYTES) {
    throw new UserError(`invalid upload: a file must be 1 byte to ${MAX_BODY_MIB} MiB`);
  }
  const query = filename ? `?${new URLSearchParams({ filename: basename(filename) })}` : "";
  const answer = await relay.send(`/rooms/${encodeURIComponent(room)}/attachments${query}`, {
    method: "PUT",
    headers: type ? { "Content-Type": type } : {},
    body: data,
  });
  if (!answer.ok) throw refusalOf(answer);
  const descriptor = descriptorSchema.safeParse(jsonOf(answer)).data;
  if (descriptor?.sha256 === sha256(data)) return descriptor;
  throw new UserError("the relay stored other bytes than were sent");
}

/** Downloads a path. One that names a hash must give bytes with that hash. */
export async function download(
  relay: Relay,
  path: string,
): Promise<{ data: Buffer; type: string }> {
  const answer = await relay.send(path);
  if (!answer.ok) throw refusalOf(answer);
  const hash = MEDIA_PATH.exec(path)?.[1];
  if (hash && sha256(answer.body) !== hash) throw new UserError("its bytes have another hash");
  return { data: answer.body, type: answer.headers.get("Content-Type") ?? "" };
}

export function attachmentsOf(event: NostrEvent): Attachment[] {
  return event.tags.filter(([name]) => name === "imeta").map(([, ...items]) =>
    // Reversed, since the first value of a key wins.
    Object.fromEntries(items.reverse().map((item) => item.split(/ (.*)/s, 2)))
  );
}

/** The bytes of an attachment. No request is made for one that lies outside the relay. */
export async function fetchAttachment(relay: Relay, attachment: Attachment): Promise<Buffer> {
  const { url = "", x, size } = attachment;
  const href = /^(\/|https?:)/i.test(url) ? URL.parse(url, relay.base)?.href : undefined;
  const path = href?.startsWith(relay.base) ? href.slice(relay.base.length) : "";
  const hash = MEDIA_PATH.exec(path)?.[1];
  if (!hash) throw new UserError("it is not stored on this relay");
  if (x !== undefined && x.toLowerCase() !== hash) throw new UserError("it names two hashes");
  if (Number(size) > MAX_FILE_BYTES) throw new UserError(`it is over ${MAX_BODY_MIB} MiB`);
  const { data } = await download(relay, path);
  if (size !== undefined && Number(size) !== data.length) {
    throw new UserError("it does not have the size that its message states");
  }
  return data;
}
