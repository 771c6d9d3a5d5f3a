"""Prints the waits between restarts of a stand-in connector that answers two calls and exits."""

import asyncio
import sys

from bridge import tiny_connector

SHORT_LIVED = """
import json
for _ in range(2):
    print(json.dumps({"id": json.loads(input())["id"], "result": None}), flush=True)
"""


async def main():
    waits, enough = [], asyncio.Event()

    async def record(seconds):
        waits.append(seconds)
        if len(waits) == 7:
            enough.set()
            await asyncio.Future()

    asyncio.sleep = record
    own = {"protocol": 1, "variables": [], "passed_variables": []}
    registration = {"command": [sys.executable, "-c", SHORT_LIVED], "shims": {"tiny": own}}
    connector = tiny_connector.Connector(registration, {}, lambda event: None)
    await connector.open()
    await connector.start(list)
    await enough.wait()
    await connector.close()
    print(waits)


asyncio.run(main())
