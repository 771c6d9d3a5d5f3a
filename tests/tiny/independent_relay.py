"""Runs rust-nostr's relay on loopback, with the events on standard input, until that closes."""

import asyncio
import json
import sys

import nostr_sdk as nostr


async def main():
    # A small cap on every page, as public relays have.
    builder = nostr.LocalRelayBuilder().addr("127.0.0.1").max_filter_limit(40)
    if "--auth" in sys.argv:
        mode = nostr.LocalRelayBuilderNip42Mode.READ
        builder = builder.nip42(nostr.LocalRelayBuilderNip42(mode=mode))
    relay = builder.rate_limit(nostr.RateLimit(max_reqs=50, notes_per_minute=1000)).build()
    await relay.run()
    url = await relay.url()
    print(json.dumps({"url": str(url)}), flush=True)

    client = nostr.Client()
    await client.add_relay(url)
    await client.connect()
    while line := await asyncio.to_thread(sys.stdin.readline):
        request = json.loads(line)
        await client.send_event(nostr.Event.from_json(json.dumps(request["params"])))
        print(json.dumps({"id": request["id"]}), flush=True)


asyncio.run(main())
