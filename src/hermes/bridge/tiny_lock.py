"""One gateway for each identity. Hermes holds the lock, so that it outlives any connector."""

from __future__ import annotations

import contextlib
import fcntl
import os

from .process import BackendError


def lock_identity(paths: list[str]) -> contextlib.ExitStack:
    """Takes all of the locks or none. Closing the result releases them."""
    with contextlib.ExitStack() as held:
        for path in paths:
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
            held.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise BackendError(
                    "another Hermes gateway already runs this Tiny identity"
                ) from None
            os.ftruncate(descriptor, 0)
            os.write(descriptor, f"{os.getpid()}\n".encode())
        return held.pop_all()
