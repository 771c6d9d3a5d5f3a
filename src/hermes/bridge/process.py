"""A child process that speaks JSON lines."""

from __future__ import annotations

import contextlib
import json
import logging
import queue
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

logger = logging.getLogger(__name__)

Message = dict[str, Any]

EXIT_SECONDS = 3.0


class BackendError(Exception):
    """The backend gave no answer. The message is fit to show to the model."""


class Process:
    """One life of the backend. It exits when its stdin closes, so it cannot outlive Hermes."""

    def __init__(self, command: list[str], env: dict[str, str]) -> None:
        try:
            # Its own session keeps a terminal's Ctrl-C from reaching it before Hermes decides.
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd="/",
                env=env,
                start_new_session=True,
            )
        except OSError as error:
            raise BackendError(
                f"Cannot start {command[0]}: {error.strerror}. "
                "If Satchel has moved, run `satchel install` again."
            ) from error
        self.inboxes: dict[int, queue.SimpleQueue[Message]] = {}
        self.last_heard = time.monotonic()
        self.ended = threading.Event()
        self.settings: Message | None = None
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._last_words: deque[str] = deque(maxlen=3)
        # Plain threads, since a caller may be blocking the gateway's event loop.
        self._logging = _start_thread(self._log)
        _start_thread(self._write)
        _start_thread(self._read)

    def is_running(self) -> bool:
        return not self.ended.is_set() and self._child.poll() is None

    def send(self, message: Message) -> None:
        """Never blocks, even on a backend that has stopped reading."""
        self._outbox.put(json.dumps(message, default=str).encode() + b"\n")

    def close(self) -> None:
        self._outbox.put(None)

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()

    def describe_end(self) -> str:
        return " ".join([f"exit code {self._child.returncode}.", *self._last_words])

    def _write(self) -> None:
        stdin = self._child.stdin
        assert stdin is not None
        # The reader reports a backend that has died.
        with contextlib.suppress(OSError), stdin:
            for line in iter(self._outbox.get, None):
                stdin.write(line)
                stdin.flush()

    def _read(self) -> None:
        assert self._child.stdout is not None
        try:
            with self._child.stdout as lines:
                for line in lines:
                    message = json.loads(line)
                    self.last_heard = time.monotonic()
                    if inbox := self.inboxes.get(message.get("id")):
                        inbox.put(message)
            self._child.wait(EXIT_SECONDS)
        except (ValueError, AttributeError, subprocess.TimeoutExpired) as error:
            logger.warning("Stopping a Satchel backend that broke the protocol: %s", error)
        finally:
            self.kill()
            self.close()
            self._logging.join(1)
            self.ended.set()

    def _log(self) -> None:
        assert self._child.stderr is not None
        with self._child.stderr as lines:
            for line in lines:
                text = line.decode(errors="replace").strip()[:500]
                self._last_words.append(text)
                logger.warning("Satchel backend: %s", text)


def _start_thread(target: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=target, name=f"satchel{target.__name__}", daemon=True)
    thread.start()
    return thread
