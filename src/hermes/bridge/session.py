"""What can be learned only inside Hermes, on the thread that made the call.

Hermes is imported late: `tools.approval` fixes its mode when first imported, and a plugin that
imports it while loading would change how Hermes behaves.
"""

from __future__ import annotations

import functools
import os
import sys
from pathlib import Path
from typing import Any

from .registration import Registration


def hermes_home() -> str:
    from hermes_constants import get_hermes_home

    return os.path.abspath(str(get_hermes_home()))


def working_directory(task_id: str | None) -> str:
    """Where the agent's terminal has changed to, else where the session started."""
    from agent.runtime_cwd import resolve_agent_cwd
    from tools.approval import get_current_session_key
    from tools.terminal_tool import get_session_cwd

    for key in (get_current_session_key(default=""), task_id):
        if key and (directory := get_session_cwd(key)):
            return str(directory)
    return str(resolve_agent_cwd().absolute())


def settings(registration: Registration) -> dict[str, Any]:
    home = hermes_home()
    paths = tuple(map(tuple, registration["config_paths"]))
    config = _config(paths, home, _stamp(f"{home}/config.yaml"), _stamp(f"{home}/.env"))
    return {"hermesHome": home, "config": config, "env": _variables(registration["variables"])}


@functools.lru_cache(maxsize=16)
def _config(paths: tuple[tuple[str, ...], ...], *_version: object) -> dict[str, Any]:
    """The declared parts of the config, and nothing else: the rest holds other people's keys."""
    from hermes_cli.config import load_config

    whole = load_config()
    config: dict[str, Any] = {}
    for *parents, last in paths:
        source, target = whole, config
        for key in parents:
            source = source.get(key) if isinstance(source, dict) else None
            target = target.setdefault(key, {})
        target[last] = source.get(last) if isinstance(source, dict) else None
    return config


def _stamp(path: str) -> tuple[int, ...]:
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_ctime_ns


def variable(name: str) -> str | None:
    return _variables([name]).get(name)


def _variables(names: list[str]) -> dict[str, str]:
    """Those that are set in the current profile, and never another's."""
    from agent.secret_scope import UnscopedSecretError, build_profile_secret_scope, get_secret

    try:
        return {name: value for name in names if (value := get_secret(name))}
    except UnscopedSecretError:
        # A multiplexed gateway opens no scope as it sets up the profile that it started in.
        own = build_profile_secret_scope(Path(hermes_home()))
        return {name: own[name] for name in names if own.get(name)}


def approve(tool_name: str, request: dict[str, str]) -> bool:
    # `hermes -z` has nobody to ask, and approves everything unasked. Only --yolo is a choice.
    if "hermes_cli.oneshot" in sys.modules and "--yolo" not in sys.argv:
        return False
    from tools.approval import request_tool_approval

    answer = request_tool_approval(tool_name, request["reason"], rule_key=request["key"])
    return answer.get("approved") is True


def is_interrupted() -> bool:
    from tools.interrupt import is_interrupted as interrupted

    return bool(interrupted())
