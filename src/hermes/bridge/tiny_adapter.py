"""The `tiny` platform adapter. It forwards; `satchel connector` decides."""

from __future__ import annotations

import asyncio
import contextlib
import logging
from collections.abc import Coroutine
from typing import Any
from weakref import WeakValueDictionary

from gateway.config import Platform

from .process import BackendError, Message
from .registration import Registration
from .tiny_cards import Cards
from .tiny_connector import Connector
from .tiny_lock import lock_identity
from .tiny_receiving import Receiving
from .tiny_turn import Turn

logger = logging.getLogger(__name__)

# Hermes allows 30.
CONNECT_SECONDS = 25


class Background:
    """Tasks that nobody awaits. The loop would otherwise hold them only weakly."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[None]] = set()

    def run(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    async def finish(self, seconds: float) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=seconds)
        for task in self._tasks:
            task.cancel()

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            logger.warning("The Tiny adapter failed: %s", error, exc_info=error)


class TinyAdapter(Receiving, Cards):
    def __init__(self, config: Any, registration: Registration) -> None:
        super().__init__(config, Platform("tiny"))
        self.connector = Connector(registration, config.extra or {}, self._on_event)
        self.turns = {}
        self.waiters = {}
        self.session_locks = WeakValueDictionary()
        self._work = Background()
        self._locks = contextlib.ExitStack()
        self._first_status: asyncio.Future[Message] | None = None

    async def connect(self, *, is_reconnect: bool = False) -> bool:
        self._first_status = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                await self.connector.open()
                self._locks = lock_identity(await self.connector.call("locks"))
                await self.connector.start(lambda: list(self.turns))
                status = await self._first_status
            if status["connected"]:
                return True
            reason = status["reason"]
        except (BackendError, OSError) as error:
            reason = str(error) or "the relay did not answer"
        logger.error("Cannot connect to Tiny: %s", reason)
        self._set_fatal_error("tiny_connect", reason, retryable=True)
        await self.disconnect()
        return False

    async def disconnect(self) -> None:
        # Turns that have just ended get a moment to say so, or they would be run again.
        await self._work.finish(seconds=1)
        await self.connector.close()
        self._locks.close()
        self._mark_disconnected()

    def _on_event(self, event: Message) -> None:
        match event["event"]:
            case "status":
                self._show_status(event)
            case "message":
                turn = self.turns[event["turn"]] = Turn(event["author"], event["turn"])
                self._work.run(self.take_turn(event, turn))
            case "stop" if event["turn"] in self.turns:
                self.turns[event["turn"]].is_stopped = True
            case "stop_conversation":
                self._work.run(self.stop_conversation(self.source_of(event)))
            case "answer":
                self._work.run(self.pass_on_answer(event["ref"], event["value"]))

    def _show_status(self, status: Message) -> None:
        if self._first_status and not self._first_status.done():
            self._first_status.set_result(status)
        # Not a fatal error: Hermes would make a new adapter, and the open cards would be lost.
        if status["connected"]:
            self._mark_connected()
        else:
            logger.warning("Tiny is disconnected: %s", status["reason"])
            self._mark_disconnected()
