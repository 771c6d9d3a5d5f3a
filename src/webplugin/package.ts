/** The `.hpkg` format: a ZIP of `plugin.json` and `dist/`. */
import JSZip from "jszip";
import { messageOf, UserError } from "../core/errors.ts";
import { jsonText } from "../core/files.ts";
import { statIfPresent } from "../core/paths.ts";
import { parseJson } from "../core/validate.ts";
import type { Manifest } from "./kit/plugin.ts";
import { parseManifest } from "./manifest.ts";

export const MAX_CODE_MIB = 8;
const MAX_PACKAGE_MIB = 10;
const MAX_ENTRIES = 256;
const MIB = 1024 * 1024;

const FILE_TYPE = { mask: 0o170000, regular: 0o100000, folder: 0o040000 };

/** All that a host needs to run a plugin. */
export interface Guest {
  manifest: Manifest;
  code: string;
}

/** The names and texts of the files in `dist/`. */
export function distFiles({ manifest, code }: Guest): [string, string][] {
  const entry = `${manifest.id}.js`;
  return [[entry, code], ["plugin.json", jsonText({ ...manifest, entry })]];
}

/** The bytes depend on `guest` alone. */
export function writePackage(guest: Guest): Promise<Uint8Array> {
  const zip = new JSZip();
  const options = {
    date: new Date(Date.UTC(1980, 0, 1)),
    unixPermissions: FILE_TYPE.regular | 0o644,
    createFolders: false,
  };
  const { manifest } = guest;
  zip.file("plugin.json", jsonText({ ...manifest, entry: `dist/${manifest.id}.js` }), options);
  for (const [name, text] of distFiles(guest)) zip.file(`dist/${name}`, text, options);
  return zip.generateAsync({ type: "uint8array", platform: "UNIX", compression: "DEFLATE" });
}

export async function readPackageFile(path: string): Promise<Guest> {
  const info = statIfPresent(path);
  if (!info?.isFile) {
    throw new UserError(`There is no file ${path}. \`satchel plugin pack\` makes one.`);
  }
  try {
    if (info.size > MAX_PACKAGE_MIB * MIB) throw new UserError(`it is over ${MAX_PACKAGE_MIB} MiB`);
    return await readPackage(await Deno.readFile(path));
  } catch (cause) {
    throw new UserError(`Refused ${path}: ${messageOf(cause)}.`, { cause });
  }
}

/** Reads a package in memory. No name from it is ever used as a path on disk. */
export async function readPackage(bytes: Uint8Array): Promise<Guest> {
  const contents = await unzip(bytes).catch((cause) => {
    if (cause instanceof UserError) throw cause;
    // Haiku's packages have the same extension.
    throw new UserError("it is damaged, or is not a web-UI plugin. Pack it again", { cause });
  });
  const text = (name: string) => {
    const content = contents.get(name.replace(/^\.\//, ""));
    if (!content) throw new UserError(`it has no ${name}`);
    return new TextDecoder().decode(content);
  };
  const { manifest, problems } = parseManifest(parseJson(text("plugin.json")));
  if (!manifest) {
    throw new UserError(`its plugin.json is not valid: ${printable(problems.join("; "))}`);
  }
  return { manifest, code: text(manifest.entry) };
}

async function unzip(bytes: Uint8Array): Promise<Map<string, Uint8Array>> {
  const entries = Object.values((await JSZip.loadAsync(bytes)).files);
  if (entries.length > MAX_ENTRIES) throw new UserError(`it has over ${MAX_ENTRIES} entries`);
  entries.forEach(assertOrdinary);

  const contents = new Map<string, Uint8Array>();
  let room = MAX_PACKAGE_MIB * MIB;
  for (const entry of entries.filter(({ dir }) => !dir)) {
    const content = await inflate(entry, room);
    contents.set(entry.name, content);
    room -= content.length;
  }
  // Only now is it safe to let the library inflate everything, which is how it checks the sums.
  await JSZip.loadAsync(bytes, { checkCRC32: true });
  return contents;
}

function assertOrdinary(
  { name, unsafeOriginalName = name, unixPermissions }: JSZip.JSZipObject,
): void {
  const shown = printable(unsafeOriginalName);
  if (/^\/|^[a-z]:|\\|\0|(^|\/)\.\.(\/|$)/i.test(unsafeOriginalName)) {
    throw new UserError(`its entry ${shown} leads outside the package`);
  }
  const type = Number(unixPermissions) & FILE_TYPE.mask;
  if (![0, FILE_TYPE.regular, FILE_TYPE.folder].includes(type)) {
    throw new UserError(`its entry ${shown} is a link or a device`);
  }
}

/** Counts bytes as they come, since the size that an entry declares may be a lie. */
function inflate(entry: JSZip.JSZipObject, room: number): Promise<Uint8Array> {
  return new Promise((resolve, reject) => {
    const chunks: Uint8Array[] = [];
    const stream = entry.nodeStream();
    stream.on("error", reject).on("end", () => resolve(Buffer.concat(chunks)));
    stream.on("data", (chunk: Uint8Array) => {
      room -= chunk.length;
      if (room >= 0) return void chunks.push(chunk);
      stream.pause();
      reject(new UserError(`it unpacks to over ${MAX_PACKAGE_MIB} MiB`));
    });
  });
}

function printable(text: string): string {
  return text.slice(0, 500).replace(/\p{Cc}/gu, "?");
}
