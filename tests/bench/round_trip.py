"""For each line of input, prints the milliseconds of one round trip of the kind that it names."""

import json
import subprocess
import sys
import time

from hermes_cli.plugins import discover_plugins

discover_plugins()
registration = sys.modules["hermes_plugins.satchel.registration"].load_registration()
call = sys.modules["hermes_plugins.satchel.calls"].call
echo = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
PARAMS = {"text": "hello"}
CALLS = 300


def through_echo():
    echo.stdin.write(json.dumps({"id": 1, "params": PARAMS}).encode() + b"\n")
    echo.stdin.flush()
    return json.loads(echo.stdout.readline())["result"]


def through_bridge():
    return call(registration, "echo", PARAMS)


for kind in sys.stdin:
    trip = globals()[f"through_{kind.strip()}"]
    started = time.perf_counter()
    for _ in range(CALLS):
        assert trip() == PARAMS
    print((time.perf_counter() - started) * 1000 / CALLS, flush=True)
