from typing import Any

from .registration import Registration


def register(ctx: Any, registration: Registration) -> None:
    pass
