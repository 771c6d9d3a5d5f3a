"""The connector's process, as the adapter sees it: restarted when it dies, and asked again."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import logging
import os
import queue
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from . import session
from .process import BackendError, Message, Process
from .registration import Registration
from .tiny import KEY_VARIABLE, setting

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.1
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 30.0
# A connector that dies sooner than this after its start has not recovered.
STEADY_SECONDS = 10.0
NOTIFICATIONS = 0


class ConnectorEndedError(BackendError):
    """The process ended before it answered."""


class Life:
    """One process, and the calls that are waiting on it."""

    def __init__(self, process: Process, on_event: Callable[[Message], None]) -> None:
        self._process = process
        self._on_event = on_event
        self._ids = itertools.count(NOTIFICATIONS + 1)
        self._calls: dict[int, asyncio.Future[Message]] = {}
        # One queue for all, so that answers and notifications keep their order.
        self._inbox = process.inboxes.setdefault(NOTIFICATIONS, queue.SimpleQueue())
        self.ended = asyncio.create_task(self._listen())

    async def call(self, method: str, params: Message) -> Any:
        call_id = next(self._ids)
        answer = self._calls[call_id] = asyncio.get_running_loop().create_future()
        self._process.inboxes[call_id] = self._inbox
        self._process.send({"id": call_id, "method": method, "params": params})
        try:
            await asyncio.wait([answer, self.ended], return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._calls[call_id], self._process.inboxes[call_id]
        if not answer.done():
            raise ConnectorEndedError(self.ended.result())
        if "error" in answer.result():
            raise BackendError(answer.result()["error"])
        return answer.result()["result"]

    async def close(self) -> None:
        self._process.close()
        if not (await asyncio.wait([self.ended], timeout=2))[0]:
            self._process.kill()

    async def _listen(self) -> str:
        loop = asyncio.get_running_loop()
        # A thread of its own, since Hermes needs those of the loop's default pool.
        with ThreadPoolExecutor(1) as reader:
            while not (self._process.ended.is_set() and self._inbox.empty()):
                with contextlib.suppress(queue.Empty):
                    line = await loop.run_in_executor(reader, self._inbox.get, True, POLL_SECONDS)
                    if line["id"] == NOTIFICATIONS:
                        self._on_event(line)
                    elif answer := self._calls.get(line["id"]):
                        answer.set_result(line)
        return f"The Tiny connector ended with {self._process.describe_end()}"


class Connector:
    """Reads its settings when it is made, which is when the profile's secret scope is active."""

    def __init__(
        self, registration: Registration, extra: Message, on_event: Callable[[Message], None]
    ) -> None:
        own = registration["shims"]["tiny"]
        self._command = [*registration["command"], "connector"]
        self._env = {
            name: os.environ[name] for name in own["passed_variables"] if name in os.environ
        }
        self._env[KEY_VARIABLE] = setting(KEY_VARIABLE)
        self._opening = {
            "protocol": own["protocol"],
            "hermes_home": session.hermes_home(),
            "gateway": uuid.uuid4().hex,
            "env": {name: setting(name) for name in own["variables"]},
            "extra": extra,
        }
        self._on_event = on_event
        self._life: Life | None = None
        self._supervisor: asyncio.Task[None] | None = None
        self._is_restarting = False

    async def open(self) -> None:
        self._life = Life(Process(self._command, self._env), self._on_event)
        await self._life.call("open", self._opening)

    async def start(self, running: Callable[[], list[str]]) -> None:
        """Has it listen, and keeps it running. `running` gives the turns that Hermes still has."""
        await self.call("start", running=running())
        self._supervisor = asyncio.create_task(self._supervise(running))

    async def call(self, method: str, **params: Any) -> Any:
        """Outlasts restarts. The connector does the work of a repeated call only once."""
        params["call"] = params.get("call") or uuid.uuid4().hex
        while life := self._life:
            try:
                if not self._is_restarting:
                    return await life.call(method, params)
            except ConnectorEndedError:
                if self._supervisor is None:
                    raise
            await asyncio.sleep(POLL_SECONDS)
        raise ConnectorEndedError("The Tiny platform is not connected.")

    async def close(self) -> None:
        if self._supervisor:
            self._supervisor.cancel()
        life, self._life, self._supervisor = self._life, None, None
        if life:
            await life.close()

    async def _supervise(self, running: Callable[[], list[str]]) -> None:
        wait = FIRST_WAIT_SECONDS
        while self._life:
            started = time.monotonic()
            reason = await asyncio.shield(self._life.ended)
            self._is_restarting = True
            self._on_event({"event": "status", "connected": False, "reason": reason})
            if time.monotonic() - started > STEADY_SECONDS:
                wait = FIRST_WAIT_SECONDS
            await asyncio.sleep(wait)
            wait = min(2 * wait, LONGEST_WAIT_SECONDS)
            try:
                await self.open()
                await self._life.call("start", {"running": running()})
                self._is_restarting = False
            except BackendError as error:
                logger.warning("Cannot restart the Tiny connector: %s", error)
                await self._life.close()
