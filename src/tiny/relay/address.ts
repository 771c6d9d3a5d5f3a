import { UserError } from "../../core/errors.ts";

/** The HTTP form of a relay's URL, with its tenant prefix and no trailing slash. */
export function relayBase(written: string): string {
  const url = URL.parse(written.trim().replace(/^ws(s?):/i, "http$1:"));
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw new UserError("The relay URL must start with http://, https://, ws:// or wss://.");
  }
  if (url.username || url.password || url.search || url.hash) {
    throw new UserError("The relay URL must have no user name, password, query or fragment.");
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

export function socketUrl(base: string): string {
  return base.replace(/^http/, "ws");
}

/** The URL of a route. No path can leave the tenant, so no proof is signed for another place. */
export function routeUrl(base: string, path: string): string {
  const route = path.split("?")[0]!.replace(/%2e/gi, ".").replace(/%2f|%5c/gi, "/");
  const isSafe = /^\/(?!\/)/.test(path) && !/[\\#\p{Cc}]/u.test(path) &&
    !route.split("/").some((segment) => segment.trim() === "..");
  if (!isSafe) throw new UserError("unsafe path");
  return new URL(base + path).href;
}
