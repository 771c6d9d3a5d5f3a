"""The one way from Hermes to the backend."""

from __future__ import annotations

import json
from typing import Any

from . import session
from .backend import backend_for
from .process import BackendError, Message
from .registration import Registration


def call(
    registration: Registration,
    method: str,
    params: Message,
    *,
    settings: Message | None = None,
    timeout: float | None = None,
    asker: str = "satchel",
) -> Any:
    """Raises BackendError when there is no answer.

    A thread that Hermes starts without the profile's context must pass the `settings` that were
    read earlier. `asker` is the tool name that an approval prompt shows.
    """
    settings = settings or session.settings(registration)
    backend = backend_for(settings["hermesHome"], registration)
    try:
        return backend.call(
            method,
            params,
            settings=settings,
            timeout=timeout,
            approve=lambda request: session.approve(asker, request),
            interrupted=session.is_interrupted,
        )
    except backend.Error as error:
        # The other plugin folder may have made the backend, and its classes are not ours.
        raise BackendError(str(error)) from None


def call_tool(
    registration: Registration,
    name: str,
    args: Message | None,
    task_id: str | None = None,
    session_id: str | None = None,
) -> str:
    """Returns the tool's result as Hermes wants it, also when the backend has failed."""
    cwd = session.working_directory(task_id)
    params = {"name": name, "args": args or {}, "cwd": cwd, "session": session_id or None}
    try:
        return str(call(registration, "tool", params, asker=name))
    except BackendError as error:
        return json.dumps({"ok": False, "summary": str(error), "error": str(error), "details": {}})
