/** The one schema of `plugin.json`, shared by the validator, the installer and the browser host. */
import * as z from "zod";
import { describeIssues } from "../core/validate.ts";
import type { Manifest, Permission } from "./kit/plugin.ts";

/** What each permission allows, in the words shown to the user. */
export const PERMISSIONS: Record<Permission, string> = {
  panel: "Draw a panel",
  notifications: "Show notifications",
  storage: "Keep its own data in this browser",
  events: "Hear the host's events",
  theme: "Follow the host's colours and font",
  fetch: "Send requests to its declared origins",
};

const NAMES = Object.keys(PERMISSIONS) as Permission[];

export const permissionSchema = z.enum(NAMES, {
  error: ({ input }) => `unknown permission ${JSON.stringify(input)}; use ${NAMES.join(", ")}`,
});

export const idSchema = z.string().regex(
  /^[a-z0-9][a-z0-9_-]{0,63}$/,
  "use up to 64 lower-case letters, digits, - and _, starting with a letter or digit",
);

/** One line that cannot steer a terminal or reorder the text around it. */
export const lineSchema = (most: number) =>
  z.string().trim().max(most)
    .regex(/^[^\p{Cc}\u202a-\u202e\u2066-\u2069]*$/u, "use one line, without control characters");

/** A public name over HTTPS, which rules out the dashboard and anything else on loopback. */
export function isPublicOrigin(text: string): boolean {
  const url = URL.parse(text);
  return url?.origin === text && url.protocol === "https:" &&
    /^([a-z0-9-]+\.)+[a-z][a-z0-9-]*$/.test(url.hostname) &&
    !/\.(localhost|localdomain|local|internal)$/.test(url.hostname);
}

const schema = z.strictObject({
  $schema: z.string().optional(),
  manifestVersion: z.literal(1, "must be the number 1; a higher one needs a newer Satchel"),
  id: idSchema,
  name: lineSchema(80).min(1, "cannot be empty"),
  version: z.string().max(64).regex(
    /^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$/,
    "use a version like 1.0.0",
  ),
  description: lineSchema(500).default(""),
  entry: z.string().max(500).refine(
    (path) => /\.(m?[jt]s|[jt]sx)$/.test(path) && !/^\/|\\|\p{Cc}|(^|\/)\.\.\//u.test(path),
    "name a JavaScript or TypeScript file inside the plugin's folder, like src/index.ts",
  ),
  permissions: z.array(permissionSchema).max(50).default([]),
  origins: z.array(
    z.string().refine(
      isPublicOrigin,
      "use a public HTTPS origin with no path, like https://example.com",
    ),
  ).max(20).default([]),
  minify: z.boolean().default(false),
});

export type ParsedManifest =
  | { manifest: Manifest; problems?: undefined }
  | { manifest?: undefined; problems: string[] };

export function parseManifest(data: unknown): ParsedManifest {
  const parsed = schema.safeParse(data);
  if (!parsed.success) return { problems: describeIssues(parsed.error) };
  const { $schema: _, ...manifest } = parsed.data;
  if (manifest.origins.length > 0 && !manifest.permissions.includes("fetch")) {
    return { problems: ['origins: these need the permission "fetch"'] };
  }
  return { manifest: { ...manifest, permissions: [...new Set(manifest.permissions)] } };
}

/** One line for each permission that `manifest` asks for. */
export function describePermissions({ permissions, origins }: Manifest): [Permission, string][] {
  return permissions.map((name) => [
    name,
    PERMISSIONS[name] + (name === "fetch" ? `: ${origins.join(", ") || "none"}` : ""),
  ]);
}
