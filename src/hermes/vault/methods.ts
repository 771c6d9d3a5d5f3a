/** What the memory provider and the guard ask of the backend. */
import { join } from "node:path";
import * as z from "zod";
import { messageOf } from "../../core/errors.ts";
import { readTextIfPresent, withoutBom } from "../../core/files.ts";
import type { Settings } from "../../core/settings.ts";
import { loadVault } from "../../vault/mod.ts";
import type { Method } from "../shim.ts";
import { promptFor } from "./prompt.ts";

type Service = Awaited<ReturnType<typeof loadVault>>;

const BUILTIN_FILES = { memory: "MEMORY.md", user: "USER.md" };
/** Hermes calls every agent primary, so the platform is what tells these apart. */
const SECONDARY_PLATFORMS = ["cron", "subagent", "curator"];

/** Sent with every call, so that a backend which has been replaced can carry on. */
const place = z.object({
  id: z.string(),
  cwd: z.string(),
  platform: z.string(),
  agentContext: z.string(),
});
const messages = z.array(z.object({ role: z.string(), text: z.string() }));

let loaded: Promise<Service> | undefined;

function method<Shape extends z.ZodRawShape>(
  shape: Shape,
  handle: (
    vault: Service,
    params: z.output<z.ZodObject<Shape>>,
    context: Parameters<Method>[1],
  ) => unknown,
): Method {
  return async (params, context) =>
    await handle(await (loaded ??= loadVault()), z.object(shape).parse(params), context);
}

export const METHODS: Record<string, Method> = {
  start: method({ place }, async (vault, { place }, { settings }) => {
    for (const target of ["memory", "user"] as const) {
      vault.trackBuiltin(settings, target, builtinEntries(settings, target));
    }
    const session = vault.startSession(settings, place);
    return promptFor({ bank: session.bank?.name, hasGuide: await session.hasGuide() });
  }),

  prefetch: method(
    { place, query: z.string() },
    (vault, { place, query }, { settings }) => vault.openSession(settings, place).prefetch(query),
  ),

  warm: method({ place, query: z.string() }, (vault, { place, query }, { settings }) => {
    vault.openSession(settings, place).warm(query).catch((error) =>
      console.error(messageOf(error))
    );
  }),

  observe: method({ place, messages, isLast: z.boolean() }, (vault, params, { settings }) => {
    const { platform, agentContext } = params.place;
    if (agentContext !== "primary" || SECONDARY_PLATFORMS.includes(platform)) return;
    const session = vault.openSession(settings, params.place);
    session.observe(params.messages);
    if (params.isLast) session.distill();
  }),

  mirror: method({
    place,
    action: z.enum(["add", "replace", "remove"]),
    target: z.enum(["memory", "user"]),
    content: z.string(),
    oldText: z.string(),
  }, (vault, { place, action, target, content, oldText }, { settings }) => {
    vault.mirrorBuiltin(settings, place.id, {
      target,
      added: action === "remove" ? undefined : content,
      removed: { add: undefined, replace: oldText, remove: oldText || content }[action],
      entries: builtinEntries(settings, target),
    });
  }),

  leave: method({ place, rewound: z.boolean() }, (vault, { place, rewound }, { settings }) => {
    if (rewound) vault.openSession(settings, place).rewind();
    return vault.endSession(place.id, { wait: false });
  }),

  stop: method({ place }, (vault, { place }) => vault.endSession(place.id, { wait: true })),

  decide: method(
    { place, requestJson: z.string() },
    (vault, { place, requestJson }, { settings }) =>
      vault.contextDecision(requestJson, vault.openSession(settings, place).workspace),
  ),

  authorize: method({
    tool: z.string(),
    argsJson: z.string(),
    callId: z.string(),
    cwd: z.string(),
    isLocal: z.boolean(),
    isAttended: z.boolean(),
    projection: z.unknown(),
  }, (vault, request, context) => vault.authorize(request, context)),

  record: method({
    ticket: z.unknown(),
    ending: z.union([
      z.object({ resultJson: z.string() }),
      z.object({ exceptionType: z.string() }),
    ]),
  }, (vault, { ticket, ending }, { settings }) => vault.recordOutcome(settings, ticket, ending)),
};

export async function closeVault(): Promise<void> {
  await (await loaded)?.closeSessions();
}

function builtinEntries({ hermesHome }: Settings, target: keyof typeof BUILTIN_FILES): string[] {
  const text = readTextIfPresent(join(hermesHome, "memories", BUILTIN_FILES[target])) ?? "";
  return withoutBom(text).replaceAll("\r\n", "\n").split("\n§\n")
    .map((entry) => entry.trim()).filter(Boolean);
}
