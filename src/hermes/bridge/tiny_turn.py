"""What is known of the turn that the current code is running in."""

from __future__ import annotations

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any


@dataclass
class Turn:
    author: str
    # The message that it answers. Hermes also starts turns of its own, which have none.
    id: str | None = None
    # A stopped turn says nothing more in the room.
    is_stopped: bool = False
    delivery: str = "refused"
    agent: str | None = None
    reply_was_lost: bool = False
    # How many files of the reply are still to be posted, once Hermes has the reply.
    files_owed: int | None = None

    def owes_nothing(self) -> bool:
        return self.agent == "completed" and self.files_owed == 0


# Hermes carries the context into the agent's thread, and from there into its calls to the adapter.
CURRENT: ContextVar[Turn | None] = ContextVar("satchel_tiny_turn", default=None)


def note_agent_start(platform: str = "", **_: Any) -> None:
    # Most failures skip the hook at the end, so a turn has failed until that says otherwise.
    if platform == "tiny" and (turn := CURRENT.get()) and turn.agent is None:
        turn.agent = "failed"


def note_agent_end(
    platform: str = "", completed: bool = False, interrupted: bool = False, **_: Any
) -> None:
    if platform == "tiny" and (turn := CURRENT.get()) and turn.agent != "completed":
        turn.agent = "interrupted" if interrupted else "completed" if completed else "failed"
