"""The part of the adapter that ties each card to the one thing in Hermes that waits for it."""

from __future__ import annotations

import time
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from gateway.platforms.base import SendResult

from .process import Message
from .tiny_sending import Sending
from .tiny_turn import CURRENT

CONFIRMATION_SECONDS = 300
QUESTION_SECONDS = 3600


@dataclass
class Waiter:
    # Gives Hermes the answer, and says whether it was still waiting.
    resolve: Callable[[str], Awaitable[bool]]
    seconds: float
    approval: Any = None
    room: str = ""
    opened_at: float = 0.0
    was_awaited: bool | None = None


class Cards(Sending):
    waiters: dict[str, Waiter]

    async def send_clarify(
        self,
        chat_id: str,
        question: str,
        choices: list[Any] | None,
        clarify_id: str,
        session_key: str,
        metadata: Message | None = None,
        **_: Any,
    ) -> Any:
        from tools import clarify_gateway

        async def resolve(answer: str) -> bool:
            return bool(clarify_gateway.resolve_gateway_clarify(clarify_id, answer))

        # Lets a typed reply answer as well as the card can.
        clarify_gateway.mark_awaiting_text(clarify_id)
        entry = clarify_gateway.get_pending_for_session(session_key)
        prompt = {
            "interaction": "question",
            "question": question,
            "choices": [str(choice) for choice in choices or []],
            "multiple": bool(getattr(entry, "multi_select", False)),
        }
        seconds = max(clarify_gateway.get_clarify_timeout(), 0) or QUESTION_SECONDS
        return await self._open_card(chat_id, metadata, prompt, Waiter(resolve, seconds))

    async def send_exec_approval(
        self,
        chat_id: str,
        command: str,
        session_key: str,
        description: str = "",
        metadata: Message | None = None,
        **options: Any,
    ) -> Any:
        from tools import approval

        claimed = [waiter.approval for waiter in self.waiters.values()]
        free = [e for e in approval._gateway_queues.get(session_key, []) if e not in claimed]
        # The command that we are given has its secrets masked, so it may match none.
        matching = [entry for entry in free if entry.data.get("command") == command]
        if not matching and len(free) != 1:
            return SendResult(success=False, error="Cannot tell which command is waiting.")
        entry = (matching or free)[0]

        async def resolve(choice: str) -> bool:
            # Hermes's own resolver answers the session's oldest request, whichever that is by now.
            with approval._lock:
                queue = approval._gateway_queues.get(session_key, [])
                if entry not in queue:
                    return False
                queue.remove(entry)
                entry.result = choice
            entry.event.set()
            return True

        prompt = {
            "interaction": "approval",
            "command": command,
            "description": description,
            "allow_session": bool(options.get("allow_session", True)),
            "allow_permanent": bool(options.get("allow_permanent", True)),
            "smart_denied": bool(options.get("smart_denied", False)),
        }
        waiter = Waiter(resolve, approval._get_approval_timeout(), approval=entry)
        return await self._open_card(chat_id, metadata, prompt, waiter)

    async def _send_exec_approval_prompt(self, prompt: Any) -> Any:
        """The form of `send_exec_approval` that Hermes uses after 0.20."""
        return await self.send_exec_approval(
            *(prompt.chat_id, prompt.command, prompt.session_key, prompt.description),
            metadata=prompt.metadata,
            allow_session="session" in prompt.choices,
            allow_permanent="always" in prompt.choices,
        )

    async def send_slash_confirm(
        self,
        chat_id: str,
        title: str,
        message: str,
        session_key: str,
        confirm_id: str,
        metadata: Message | None = None,
        **_: Any,
    ) -> Any:
        from tools import slash_confirm

        async def resolve(choice: str) -> bool:
            if (slash_confirm.get_pending(session_key) or {}).get("confirm_id") != confirm_id:
                return False
            if reply := await slash_confirm.resolve(session_key, confirm_id, choice):
                await self.send(chat_id, reply, metadata=metadata)
            return True

        prompt = {"interaction": "confirmation", "title": title, "message": message}
        return await self._open_card(
            chat_id, metadata, prompt, Waiter(resolve, CONFIRMATION_SECONDS)
        )

    async def _open_card(
        self, chat_id: str, metadata: Message | None, prompt: Message, waiter: Waiter
    ) -> Any:
        turn = CURRENT.get()
        if turn is None:
            return SendResult(success=False, error="No turn is running, so there is nobody to ask.")
        waiter.room = chat_id
        now = waiter.opened_at = time.monotonic()
        self.waiters = {r: w for r, w in self.waiters.items() if now < w.opened_at + 2 * w.seconds}
        ref = uuid.uuid4().hex
        self.waiters[ref] = waiter
        card = {"assignee": turn.author, "seconds": waiter.seconds, "prompt": prompt}
        return await self.say("card", chat_id, metadata, call=ref, reply_to=turn.id, **card)

    async def pass_on_answer(self, ref: str, value: str) -> None:
        """The connector has checked who answered, what and when. It may say so twice."""
        waiter = self.waiters.get(ref)
        if waiter and waiter.was_awaited is None:
            waiter.was_awaited = True
            waiter.was_awaited = await waiter.resolve(value)
            self.resume_typing_for_chat(waiter.room)
        await self.connector.call(
            "answered", ref=ref, was_awaited=bool(waiter and waiter.was_awaited)
        )
