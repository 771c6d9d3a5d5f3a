"""The part of the adapter that passes on what Hermes says."""

from __future__ import annotations

import mimetypes
import os
from typing import Any

from gateway.platforms.base import BasePlatformAdapter, SendResult

from .process import BackendError, Message
from .tiny import MAX_MESSAGE_LENGTH
from .tiny_connector import Connector
from .tiny_turn import CURRENT


class Sending(BasePlatformAdapter):  # type: ignore[misc]
    MAX_MESSAGE_LENGTH = MAX_MESSAGE_LENGTH
    SUPPORTS_MESSAGE_EDITING = True
    # Has Hermes mark the last edit of a streamed reply, which must not wait behind the rate limit.
    REQUIRES_EDIT_FINALIZE = True
    splits_long_messages = True

    connector: Connector

    async def say(self, method: str, chat_id: str, metadata: Message | None, **params: Any) -> Any:
        turn = CURRENT.get()
        if turn and turn.is_stopped:
            return SendResult(success=True)
        metadata = metadata or {}
        try:
            receipt = await self.connector.call(
                method,
                room=chat_id,
                thread=metadata.get("thread_id"),
                turn=turn and turn.id,
                **params,
            )
        except BackendError as error:
            if turn and metadata.get("notify"):
                turn.reply_was_lost = True
            return SendResult(success=False, error=str(error))
        return SendResult(success=True, message_id=receipt["id"], raw_response=receipt)

    async def send(
        self,
        chat_id: str,
        content: str,
        reply_to: str | None = None,
        metadata: Message | None = None,
        **_: Any,
    ) -> Any:
        role = _role_of(metadata or {})
        turn = CURRENT.get()
        is_whole = role == "final" and turn is not None and turn.owes_nothing()
        common = {"reply_to": reply_to, "mentions": (metadata or {}).get("mentions") or []}
        parts = self.truncate_message(content, MAX_MESSAGE_LENGTH)
        results = []
        for index, text in enumerate(parts):
            part = {"text": text, "part": index, "role": "notice" if index else role, **common}
            part["completes_reply"] = is_whole and index == len(parts) - 1
            results.append(await self.say("send", chat_id, metadata, **part))
            if not results[-1].success:
                return results[-1]
        return results[0]

    def extract_media(self, content: str) -> Any:
        """Hermes calls this on a finished reply, before it sends any part of it."""
        media, text = super().extract_media(content)
        if turn := CURRENT.get():
            others = self.extract_images(text)[0] + self.extract_local_files(text)[0]
            turn.files_owed = len(media) + len(others)
        return media, text

    async def edit_message(
        self, chat_id: str, message_id: str, content: str, *, finalize: bool = False, **_: Any
    ) -> Any:
        return await self.say("edit", chat_id, None, id=message_id, text=content, is_final=finalize)

    async def delete_message(self, chat_id: str, message_id: str, **_: Any) -> bool:
        return bool((await self.say("delete", chat_id, None, id=message_id)).success)

    async def send_typing(self, chat_id: str, metadata: Message | None = None, **_: Any) -> None:
        if self.is_connected:
            await self.connector.call("typing", room=chat_id)

    async def create_handoff_thread(self, parent_chat_id: str, name: str) -> str | None:
        thread: str | None = (
            await self.say("open_thread", parent_chat_id, None, name=name)
        ).message_id
        return thread

    async def get_chat_info(self, chat_id: str) -> Message:
        return {"name": chat_id, "type": "group"}

    async def send_document(
        self,
        chat_id: str,
        file_path: str,
        caption: str | None = None,
        file_name: str | None = None,
        reply_to: str | None = None,
        metadata: Message | None = None,
        **_: Any,
    ) -> Any:
        if (turn := CURRENT.get()) and turn.files_owed:
            turn.files_owed -= 1
        file = {
            "completes_reply": turn is not None and turn.owes_nothing(),
            "path": os.path.abspath(file_path),
            "name": file_name,
            "type": mimetypes.guess_type(file_name or file_path)[0],
        }
        return await self.say(
            "send_file", chat_id, metadata, caption=caption, reply_to=reply_to, **file
        )

    async def send_image_file(self, chat_id: str, image_path: str, **options: Any) -> Any:
        return await self.send_document(chat_id, image_path, **options)

    async def send_voice(self, chat_id: str, audio_path: str, **options: Any) -> Any:
        return await self.send_document(chat_id, audio_path, **options)

    async def send_video(self, chat_id: str, video_path: str, **options: Any) -> Any:
        return await self.send_document(chat_id, video_path, **options)


def _role_of(metadata: Message) -> str:
    if CURRENT.get() is None:
        return "notice"
    return (
        "final" if metadata.get("notify") else "draft" if metadata.get("expect_edits") else "tool"
    )
