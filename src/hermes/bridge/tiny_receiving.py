"""The part of the adapter that gives Hermes a message, and reports what became of it."""

from __future__ import annotations

import asyncio
import base64
import logging
from datetime import datetime
from typing import Any
from weakref import WeakValueDictionary

from gateway.platforms.base import MessageEvent, MessageType, cache_media_bytes
from gateway.session import build_session_key

from .process import Message
from .tiny_sending import Sending
from .tiny_turn import CURRENT, Turn

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.05
MEDIA_TYPES = {"image": "PHOTO", "audio": "AUDIO", "video": "VIDEO", "document": "DOCUMENT"}


class Receiving(Sending):
    # The turns that the connector has handed over, until it has recorded their end.
    turns: dict[str, Turn]
    session_locks: WeakValueDictionary[str, asyncio.Lock]

    async def take_turn(self, message: Message, turn: Turn) -> None:
        CURRENT.set(turn)
        try:
            event = await asyncio.to_thread(self._event_of, message)
            if message["is_urgent"]:
                await self._run(event, turn, is_urgent=True)
            else:
                async with self.session_locks.setdefault(self._key_of(event), asyncio.Lock()):
                    await self._run(event, turn, is_urgent=False)
        except Exception:
            logger.exception("Hermes refused the Tiny message %s", turn.id)
        # A turn that a shutdown cut short stays in the inbox, and the next gateway runs it again.
        # A command is not run again, since it may be the /restart that caused this.
        is_done = turn.agent == "completed" or message["text"].startswith("/")
        if _runner_has("_draining") and not (is_done and turn.delivery == "success"):
            return
        report = {"agent": turn.agent, "reply_was_lost": turn.reply_was_lost}
        await self.connector.call("finished", turn=turn.id, delivery=turn.delivery, **report)
        if self.turns.get(message["turn"]) is turn:
            del self.turns[message["turn"]]

    async def stop_conversation(self, source: Any) -> None:
        event = MessageEvent(text="/stop", message_type=MessageType.COMMAND, source=source)
        if self._task_of(event):
            CURRENT.set(Turn(source.user_id, is_stopped=True))
            await self.handle_message(event)

    async def handle_message(self, event: Any) -> None:
        # After a crash Hermes resumes recent sessions with an empty message, finished ones too.
        # The inbox knows which turns did not finish, and runs those again itself.
        if not (event.internal and not event.text and not event.media_urls):
            await super().handle_message(event)

    async def on_processing_start(self, event: Any) -> None:
        turn = self.turns.get(event.message_id) if not event.internal else None
        CURRENT.set(turn or Turn(event.source.user_id))
        if turn:
            await self.connector.call("started", turn=turn.id)

    async def on_processing_complete(self, event: Any, outcome: Any) -> None:
        if turn := CURRENT.get():
            turn.delivery = outcome.name.lower()

    def source_of(self, message: Message) -> Any:
        return self.build_source(
            chat_id=message["room"],
            chat_name=message["room"],
            chat_type="group",
            user_id=message["author"],
            user_name=message["author"],
            thread_id=message.get("thread"),
            # The connector has checked the author, and reads keys in forms that Hermes does not.
            role_authorized=True,
        )

    async def _run(self, event: Any, turn: Turn, *, is_urgent: bool) -> None:
        # Hermes would put the message aside, or merge it with another, and never report on it.
        while not turn.is_stopped and (
            _runner_has("_startup_restore_in_progress") or (not is_urgent and self._task_of(event))
        ):
            await asyncio.sleep(POLL_SECONDS)
        if turn.is_stopped or self._message_handler is None or _runner_has("_draining"):
            return
        busy_with = self._task_of(event)
        await self.handle_message(event)
        task = self._task_of(event)
        if task is None or task is busy_with:
            # Hermes has dealt with it inline, as it does with a command or a typed answer.
            turn.delivery = "success"
            return
        while not task.done() and not turn.is_stopped:
            await asyncio.wait([task], timeout=POLL_SECONDS)
        if not task.done():
            await self.stop_conversation(event.source)

    def _key_of(self, event: Any) -> str:
        return str(
            build_session_key(
                event.source,
                group_sessions_per_user=self.config.extra.get("group_sessions_per_user", True),
                thread_sessions_per_user=self.config.extra.get("thread_sessions_per_user", False),
            )
        )

    def _task_of(self, event: Any) -> asyncio.Task[None] | None:
        task: asyncio.Task[None] | None = self._session_tasks.get(self._key_of(event))
        return task if task and not task.done() else None

    def _event_of(self, message: Message) -> Any:
        text, media = message["text"], []
        for file in message["files"]:
            data = base64.b64decode(file["data"])
            if cached := cache_media_bytes(data, filename=file["name"], mime_type=file["type"]):
                media.append(cached)
            else:
                text += f"\n\n[The attachment {file['name']!r} was skipped: it is not an image]"
        parent = message.get("parent") or {}
        return MessageEvent(
            text=text,
            message_type=MessageType[MEDIA_TYPES[media[0].kind] if media else "TEXT"],
            source=self.source_of(message),
            message_id=message["turn"],
            media_urls=[file.path for file in media],
            media_types=[file.media_type for file in media],
            reply_to_message_id=parent.get("id"),
            reply_to_text=parent.get("text"),
            reply_to_author_id=parent.get("author"),
            reply_to_is_own_message=parent.get("is_own", False),
            timestamp=datetime.fromtimestamp(message["created_at"]),
        )


def _runner_has(state: str) -> bool:
    from gateway.run import _gateway_runner_ref

    return bool(getattr(_gateway_runner_ref(), state, False))
