/** A Perseus Ledger on loopback. */
import { serve } from "../support/loopback.ts";

const KEY = "ledger-test-key";

/** It answers no request before `held` has settled. */
export function startLedger(held?: Promise<unknown>) {
  const events = [];
  const server = serve(async (request) => {
    const event = await request.json();
    if (new URL(request.url).pathname !== "/v1/usage") return new Response(null, { status: 404 });
    if (request.headers.get("authorization") !== `Bearer ${KEY}`) {
      return new Response(null, { status: 401 });
    }
    if (!event.provider || !event.context_render_schema) return new Response(null, { status: 400 });
    events.push(event);
    await held;
    return Response.json({ recorded: true, event_id: events.length });
  });
  return { ...server, events, env: { LEDGER_PROVENANCE_URL: server.url, LEDGER_API_KEY: KEY } };
}
