"""Satchel's bridge to Hermes. `satchel install` writes this folder, and replaces any edit."""

from __future__ import annotations

import argparse
import json
from collections.abc import Callable
from typing import Any

from . import session
from .backend import backend_for, close_backend
from .process import BackendError
from .registration import Registration, load_registration


def register(ctx: Any) -> None:
    """Registers from static data. The backend starts on first use."""
    # Only the general loader has a manifest. The memory loader must register nothing from here.
    if not hasattr(ctx, "manifest"):
        return
    registration = load_registration()
    for tool in registration["tools"]:
        ctx.register_tool(
            name=tool["schema"]["name"],
            toolset=tool["toolset"],
            schema=tool["schema"],
            handler=_tool_handler(registration, tool["schema"]["name"]),
            description=tool["schema"]["description"],
        )
    ctx.register_cli_command(
        name="satchel",
        help="Call a tool through Hermes's registry, as `satchel doctor` does",
        setup_fn=_describe_probe,
        handler_fn=lambda args: _probe(ctx, args),
    )
    if hasattr(ctx, "on_unload"):
        home = session.hermes_home()
        ctx.on_unload(lambda: close_backend(home))


def _tool_handler(registration: Registration, name: str) -> Callable[..., str]:
    def handle(args: dict[str, Any] | None, task_id: str | None = None, **_: Any) -> str:
        params = {"name": name, "args": args or {}, "cwd": session.working_directory(task_id)}
        try:
            backend = backend_for(session.hermes_home(), registration)
            return str(
                backend.call(
                    "tool",
                    params,
                    settings=session.settings(registration),
                    approve=lambda request: session.approve(name, request),
                    interrupted=session.is_interrupted,
                )
            )
        except BackendError as error:
            reason = str(error)
            return json.dumps({"ok": False, "summary": reason, "error": reason, "details": {}})

    return handle


def _describe_probe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tool")
    parser.add_argument("arguments", type=json.loads, help="a JSON object")


def _probe(ctx: Any, args: argparse.Namespace) -> None:
    from hermes_cli.plugins import get_plugin_manager

    result = ctx.dispatch_tool(args.tool, args.arguments)
    print(json.dumps({"plugins": get_plugin_manager().list_plugins(), "result": result}))
