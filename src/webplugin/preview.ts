/** Serves the preview page on loopback. A plugin's code leaves here only as JSON. */
import { join } from "node:path";
import { messageOf, UserError } from "../core/errors.ts";
import { resolveUserPath, statIfPresent } from "../core/paths.ts";
import { programs } from "../core/programs.ts";
import type { ToolContext } from "../core/tool.ts";
import { readPackageFile } from "./package.ts";
import type { Snapshot } from "./pages/preview.ts";
import { bundleProject } from "./toolchain/bundle.ts";
import { listOwnFiles, openProject } from "./toolchain/project.ts";
import { describeProblem } from "./toolchain/validate.ts";

/** A plugin's storage belongs to the page's origin, so the port should be the same each time. */
const USUAL_PORT = 9120;

const PAGES: Record<string, [asset: string, type: string]> = {
  "/": ["preview.html", "text/html"],
  "/preview.js": ["preview.js", "text/javascript"],
};

interface Source {
  /** The files whose change calls for a new snapshot. */
  files(): string[];
  read(): Promise<Omit<Snapshot, "revision">>;
}

/** `target` is a plugin's folder or a package. The server runs until the context is cancelled. */
export async function startPreview(
  target: string,
  context: ToolContext,
  port?: number,
): Promise<Deno.HttpServer<Deno.NetAddr>> {
  const { asset } = await programs();
  const snapshot = watch(await openSource(resolveUserPath(context.cwd, target), context));

  async function respond(request: Request): Promise<Response> {
    const { hostname, pathname, searchParams } = new URL(request.url);
    // Another site could point its own name at this address, and then read the plugin.
    if (!["127.0.0.1", "localhost"].includes(hostname)) return new Response(null, { status: 403 });
    const headers = {
      "cache-control": "no-store",
      "x-content-type-options": "nosniff",
      "x-frame-options": "DENY",
    };
    if (pathname === "/plugin") {
      const now = await snapshot();
      const isShown = now.revision === searchParams.get("shown");
      return isShown ? new Response(null, { status: 204 }) : Response.json(now, { headers });
    }
    const [name, type] = PAGES[pathname] ?? [];
    if (!name) return new Response(null, { status: 404 });
    const typed = { ...headers, "content-type": `${type}; charset=utf-8` };
    return new Response(await Deno.readFile(asset(name)), { headers: typed });
  }

  const listen = (port: number) =>
    Deno.serve({ hostname: "127.0.0.1", port, signal: context.signal, onListen() {} }, respond);
  try {
    return listen(port ?? USUAL_PORT);
  } catch (cause) {
    if (port === undefined) return listen(0);
    throw new UserError(`Cannot listen on port ${port}: ${messageOf(cause)}. Pick another.`, {
      cause,
    });
  }
}

async function openSource(path: string, context: ToolContext): Promise<Source> {
  if (!statIfPresent(path)?.isDirectory) {
    const read = async () => ({ ...await readPackageFile(path), problems: [] });
    await read();
    return { files: () => [path], read };
  }
  const project = openProject(path, context);
  return {
    files: () =>
      [...listOwnFiles(project), "node_modules"].map((name) => join(project.folder, name)),
    async read() {
      const { guest, errors, warnings } = await bundleProject(project);
      return { ...guest, problems: [...errors, ...warnings].map(describeProblem) };
    },
  };
}

/** Returns a function that gives the current snapshot, and reads again only after a change. */
function watch(source: Source): () => Promise<Snapshot> {
  let last: { stamp: string; snapshot: Promise<Snapshot> } | undefined;
  return () => {
    const stamp = source.files().map((path) => {
      const info = statIfPresent(path);
      return [path, info?.ino, info?.size, info?.ctime?.getTime()];
    }).join();
    if (last?.stamp !== stamp) {
      const snapshot = source.read()
        .catch((error) => ({ problems: [messageOf(error)] }))
        .then((content) => ({ ...content, revision: crypto.randomUUID() }));
      last = { stamp, snapshot };
    }
    return last.snapshot;
  };
}
