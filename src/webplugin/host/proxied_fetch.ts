import * as z from "zod";
import { deadline } from "../../core/deadline.ts";
import type { FetchResult } from "../kit/context.ts";
import type { Limits } from "./types.ts";

export const fetchParams = z.object({
  url: z.string(),
  method: z.enum(["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"]).optional(),
  headers: z.record(z.string(), z.string()).optional(),
  body: z.string().optional(),
});

/** Makes a plugin's request with none of the host page's authority. */
export async function proxiedFetch(
  { url, ...request }: z.output<typeof fetchParams>,
  { origins, limits, signal }: { origins: string[]; limits: Limits; signal: AbortSignal },
): Promise<FetchResult> {
  const target = URL.parse(url);
  if (target?.protocol !== "https:" || !origins.includes(target.origin)) {
    throw new Error(`Cannot fetch ${url.slice(0, 200)}: its origin is not in "origins".`);
  }
  if (target.hostname === location.hostname) {
    throw new Error("A plugin cannot fetch from its host.");
  }

  const response = await fetch(target, {
    ...request,
    credentials: "omit",
    // A redirect could lead anywhere, the host included.
    redirect: "error",
    referrerPolicy: "no-referrer",
    signal: deadline(limits.fetchMs, signal),
  });
  const headers: Record<string, string> = {};
  response.headers.forEach((value, name) => headers[name] = value);
  return { status: response.status, headers, body: await readText(response, limits.fetchBytes) };
}

function readText({ body }: Response, maxBytes: number): Promise<string> {
  let size = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      size += chunk.length;
      if (size > maxBytes) controller.error(new Error("too large"));
      else controller.enqueue(chunk);
    },
  });
  return new Response(body?.pipeThrough(counter)).text().catch((error) => {
    throw size > maxBytes ? new Error(`A response can be ${maxBytes} bytes at most.`) : error;
  });
}
