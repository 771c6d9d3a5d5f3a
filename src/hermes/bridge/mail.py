"""Tells the backend when a turn begins and ends, and hands the model its mail."""

from __future__ import annotations

import logging
from typing import Any, NamedTuple

from . import session
from .calls import call
from .process import Message
from .registration import Registration

logger = logging.getLogger(__name__)

# The backend limits its own wait for the server. This is for a backend that is stuck.
TIMEOUT_SECONDS = 20.0


class OpenTurn(NamedTuple):
    session_id: str
    settings: Message
    receipt: Message


def register(ctx: Any, registration: Registration) -> None:
    hooks = MailHooks(registration)
    ctx.register_hook("pre_llm_call", hooks.begin_turn)
    # Despite its name, this fires at the end of every turn.
    ctx.register_hook("on_session_end", hooks.end_turn)
    ctx.register_hook("on_session_finalize", hooks.abandon_turns)


class MailHooks:
    def __init__(self, registration: Registration) -> None:
        self._registration = registration
        # By turn id, since compression can change the session id in mid-turn.
        self._turns: dict[str, OpenTurn] = {}

    def begin_turn(self, **hook: Any) -> dict[str, str] | None:
        required = self._registration["shims"]["mail"]["required_variables"]
        if not all(map(session.variable, required)) or _is_background_review():
            return None
        self.abandon_turns(**hook)
        turn_id, session_id = hook["turn_id"], hook.get("session_id") or hook["turn_id"]
        settings = session.settings(self._registration)
        params = {
            "turn": turn_id,
            "session": session_id,
            "platform": hook.get("platform") or "",
            "takes_context": _is_plain_text(hook.get("conversation_history") or []),
        }
        opening = self._call("mail.begin", params, settings)
        if opening is None:
            return None
        if opening["problem"]:
            logger.warning("Satchel could not check for mail: %s", opening["problem"])
        self._turns[turn_id] = OpenTurn(session_id, settings, opening["receipt"])
        return {"context": opening["context"]} if opening["context"] else None

    def end_turn(self, **hook: Any) -> None:
        completed = bool(hook.get("completed")) and not hook.get("interrupted")
        self._end(hook.get("turn_id") or "", completed)

    def abandon_turns(self, **hook: Any) -> None:
        """Ends the session's turns that failed in a way that skips `on_session_end`."""
        for turn_id, turn in self._turns.copy().items():
            if turn.session_id == hook.get("session_id"):
                self._end(turn_id, completed=False)

    def _end(self, turn_id: str, completed: bool) -> None:
        if turn := self._turns.pop(turn_id, None):
            self._call("mail.end", {"receipt": turn.receipt, "completed": completed}, turn.settings)

    def _call(self, method: str, params: Message, settings: Message) -> Any:
        try:
            return call(
                self._registration, method, params, settings=settings, timeout=TIMEOUT_SECONDS
            )
        except Exception as error:
            logger.warning("Satchel's mail is waiting for a later turn: %s", error)
            return None


def _is_background_review() -> bool:
    from tools.skill_provenance import is_background_review

    return bool(is_background_review())


def _is_plain_text(history: list[Message]) -> bool:
    contents = [entry.get("content") for entry in history if entry.get("role") == "user"]
    return not contents or isinstance(contents[-1], str)
