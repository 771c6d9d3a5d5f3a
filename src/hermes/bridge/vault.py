"""The guard: middleware that runs a tool only when the Vault has authorized it.

Hermes runs the tool if middleware raises first. So every fault is caught here, and outside shadow
mode nothing but a ticket from the backend lets a call through.
"""

from __future__ import annotations

import json
import logging
import os
import sys
from collections.abc import Callable
from typing import Any

from . import calls, session
from .process import Message
from .registration import Registration

logger = logging.getLogger(__name__)

# Each is longer than the backend gives the Vault, so that a slow Vault is named as the cause.
AUTHORIZE_SECONDS = {"enforce": 25.0, "shadow": 10.0}
RECORD_SECONDS = 10.0

# The answer for a call that needs no authority, and so gets no receipt.
FREE: Message = {"ticket": []}


def register(ctx: Any, registration: Registration) -> None:
    def guard(
        tool_name: str, args: Message, next_call: Callable[[Message], Any], **ids: Any
    ) -> Any:
        mode = "enforce"
        try:
            mode = authority_mode(registration)
            is_free = mode == "off" or _only_reads(registration, tool_name)
            answer = FREE if is_free else _authorize(registration, mode, tool_name, args, ids)
            ticket, blocked = answer.get("ticket"), answer.get("blocked")
        except Exception as error:
            ticket, blocked = None, {"error": f"Vault authority blocked tool execution: {error}"}

        if ticket is None and mode != "shadow":
            return json.dumps(blocked)
        if blocked:
            logger.warning("%s runs in shadow mode. Enforcement would say: %s", tool_name, blocked)
        return _run(registration, ticket, lambda: next_call(args)) if ticket else next_call(args)

    ctx.register_middleware("tool_execution", guard)


def authority_mode(registration: Registration) -> str:
    """The mode as it is written, which may be none of the three."""
    return _policy(registration["shims"]["vault"]["mode_variable"]).lower() or "off"


def _policy(name: str) -> str:
    from agent.secret_scope import UnscopedSecretError, get_secret

    try:
        value = get_secret(name)
    except UnscopedSecretError:
        # A thread that has lost its profile is held to the policy that Hermes was started with.
        value = os.environ.get(name)
    return str(value or "").strip()


def _only_reads(registration: Registration, tool_name: str) -> bool:
    """Lets an agent go on reading while the backend is down, unless the operator says otherwise."""
    static = registration["shims"]["vault"]
    is_overridden = tool_name in _policy(static["overrides_variable"])
    return tool_name in static["reading_tools"] and not is_overridden


def _authorize(
    registration: Registration, mode: str, tool_name: str, args: Message, ids: Message
) -> Message:
    call_id = ids.get("tool_call_id") or ids.get("task_id") or ids.get("session_id")
    request = {
        "tool": tool_name,
        "argsJson": json.dumps(args, default=str),
        "callId": str(call_id or "call"),
        "cwd": session.working_directory(ids.get("task_id")),
        "isLocal": (os.environ.get("TERMINAL_ENV") or "local") == "local",
        "isAttended": _asks_a_person(),
        "projection": ids.get("context_projection"),
    }
    timeout = AUTHORIZE_SECONDS["shadow" if mode == "shadow" else "enforce"]
    decision: Message = calls.call(
        registration, "vault.authorize", request, timeout=timeout, asker=tool_name
    )
    return decision


def _asks_a_person() -> bool:
    """False wherever Hermes would say yes by itself. No rule can: each action's key is new."""
    from gateway.session_context import get_session_env
    from tools.approval import is_approval_bypass_active

    is_cron = get_session_env("HERMES_CRON_SESSION") not in ("", "0")
    return not (is_approval_bypass_active() or is_cron or "hermes_cli.oneshot" in sys.modules)


def _run(registration: Registration, ticket: list[Message], tool: Callable[[], Any]) -> Any:
    try:
        result = tool()
    except BaseException as error:
        # Hermes wraps what a tool raises on its way through middleware.
        name = type(getattr(error, "original", error)).__name__
        _record(registration, ticket, lambda: {"exceptionType": name})
        raise
    _record(registration, ticket, lambda: {"resultJson": json.dumps(result, default=str)})
    return result


def _record(
    registration: Registration, ticket: list[Message], ending: Callable[[], Message]
) -> None:
    """Never raises: the tool has run, and its result stands whatever becomes of the receipt."""
    # The second try is for a backend that died meanwhile. The Vault takes a receipt only once.
    for _ in range(2):
        try:
            params = {"ticket": ticket, "ending": ending()}
            calls.call(registration, "vault.record", params, timeout=RECORD_SECONDS)
            return
        except Exception as error:
            logger.warning("Could not store the receipt of an action: %s", error)
