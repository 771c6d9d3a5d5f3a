"""Calls to the backend, from any number of threads."""

from __future__ import annotations

import itertools
import os
import queue
import sys
import threading
import time
import types
from collections.abc import Callable
from typing import Any

from .process import BackendError, Message, Process
from .registration import Registration

POLL_SECONDS = 0.05
# A working backend speaks every few seconds. The margin is for a first run, which unpacks.
SILENCE_SECONDS = 45.0
CANCEL_SECONDS = 3.0


class Backend:
    """Serves every session of one Hermes home. A dead process is replaced at the next call."""

    Error = BackendError

    def __init__(self, home: str, registration: Registration) -> None:
        self._home = home
        self._registration = registration
        self._process: Process | None = None
        self._ids = itertools.count(1)
        self._lock = threading.Lock()

    def call(
        self,
        method: str,
        params: Message,
        *,
        settings: Message,
        timeout: float | None,
        approve: Callable[[Message], bool],
        interrupted: Callable[[], bool],
    ) -> Any:
        """Blocks until the answer. A call is never repeated, since it may have had effects."""
        inbox: queue.SimpleQueue[Message] = queue.SimpleQueue()
        with self._lock:
            process = self._running_process()
            call_id = next(self._ids)
            process.inboxes[call_id] = inbox
            if settings != process.settings:
                process.settings = settings
                process.send({"protocol": self._registration["protocol"], "settings": settings})
            process.send({"id": call_id, "method": method, "params": params})
        try:
            return _await_answer(process, call_id, timeout, approve, interrupted)
        except BaseException:
            process.send({"id": call_id, "cancel": True})
            raise
        finally:
            del process.inboxes[call_id]

    def close(self) -> None:
        if self._process:
            self._process.close()
            self._process = None

    def _running_process(self) -> Process:
        if self._process is None or not self._process.is_running():
            names = self._registration["passed_variables"]
            env = {name: os.environ[name] for name in names if name in os.environ}
            command = [*self._registration["command"], "backend"]
            self._process = Process(command, {**env, "HERMES_HOME": self._home})
        return self._process


def _await_answer(
    process: Process,
    call_id: int,
    timeout: float | None,
    approve: Callable[[Message], bool],
    interrupted: Callable[[], bool],
) -> Any:
    inbox = process.inboxes[call_id]
    started = time.monotonic()
    cancelled_at: float | None = None
    while not (process.ended.is_set() and inbox.empty()):
        try:
            message = inbox.get(timeout=POLL_SECONDS)
        except queue.Empty:
            message = {}
        if "result" in message:
            return message["result"]
        if "error" in message:
            raise BackendError(message["error"])
        if "approve" in message:
            process.send({"id": call_id, "approved": approve(message["approve"])})
            # The time that a person takes to answer is not the backend's.
            started = time.monotonic()

        now = time.monotonic()
        if cancelled_at is None and interrupted():
            cancelled_at = now
            process.send({"id": call_id, "cancel": True})
        if cancelled_at is not None and now - cancelled_at > CANCEL_SECONDS:
            raise BackendError("The call was cancelled.")
        if timeout is not None and now - started > timeout:
            raise BackendError(f"Satchel's backend did not answer within {timeout:g} s.")
        if now - max(started, process.last_heard) > SILENCE_SECONDS:
            process.kill()
            raise BackendError("Satchel's backend stopped answering, and was ended. Try again.")
    raise BackendError(
        f"Satchel's backend ended during the call, with {process.describe_end()} "
        "The next call starts a new one; if that fails too, run `satchel doctor`."
    )


def _backends() -> dict[str, Backend]:
    # Hermes imports each plugin folder under its own name, and may import one again.
    name = "_satchel_backends"
    shared = sys.modules.get(name) or sys.modules.setdefault(name, types.ModuleType(name))
    backends: dict[str, Backend] = vars(shared).setdefault("by_home", {})
    return backends


def backend_for(home: str, registration: Registration) -> Backend:
    backends = _backends()
    return backends.get(home) or backends.setdefault(home, Backend(home, registration))


def close_backend(home: str) -> None:
    if backend := _backends().pop(home, None):
        backend.close()
