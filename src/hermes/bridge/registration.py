"""What `satchel install` decided that the bridge should register."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, TypedDict


class Registration(TypedDict):
    protocol: int
    command: list[str]
    passed_variables: list[str]
    config_paths: list[list[str]]
    variables: list[str]
    shims: dict[str, Any]
    tools: list[dict[str, Any]]


def load_registration() -> Registration:
    text = Path(__file__).with_name("registration.json").read_text(encoding="utf-8")
    registration: Registration = json.loads(text)
    return registration
