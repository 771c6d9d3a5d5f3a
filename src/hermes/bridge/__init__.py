"""Satchel's bridge to Hermes. `satchel install` writes this folder, and replaces any edit."""

from __future__ import annotations

import argparse
import importlib
import json
import logging
from typing import Any

from . import session
from .backend import close_backend
from .calls import call_tool
from .registration import Registration, load_registration

logger = logging.getLogger(__name__)


def register(ctx: Any) -> None:
    """Registers from static data. The backend starts on first use."""
    # Only the general loader has a manifest. The memory loader must register nothing from here.
    if not hasattr(ctx, "manifest"):
        return
    registration = load_registration()
    for tool in registration["tools"]:
        _register_tool(ctx, registration, tool)
    for name in registration["shims"]:
        try:
            importlib.import_module(f".{name}", __name__).register(ctx, registration)
        except Exception:
            logger.exception("Satchel's %s feature did not load; the others carry on", name)
    ctx.register_cli_command(
        name="satchel",
        help="Call a tool through Hermes's registry, as `satchel doctor` does",
        setup_fn=_describe_probe,
        handler_fn=lambda args: _probe(ctx, args),
    )
    if hasattr(ctx, "on_unload"):
        home = session.hermes_home()
        ctx.on_unload(lambda: close_backend(home))


def _register_tool(ctx: Any, registration: Registration, tool: dict[str, Any]) -> None:
    schema = tool["schema"]

    def handle(args: dict[str, Any] | None, **ids: Any) -> str:
        return call_tool(
            registration, schema["name"], args, ids.get("task_id"), ids.get("session_id")
        )

    ctx.register_tool(
        name=schema["name"],
        toolset=tool["toolset"],
        schema=schema,
        handler=handle,
        check_fn=lambda: all(map(session.variable, tool["required_variables"])),
        description=schema["description"],
    )


def _describe_probe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tool")
    parser.add_argument("arguments", type=json.loads, help="a JSON object")


def _probe(ctx: Any, args: argparse.Namespace) -> None:
    from hermes_cli.plugins import get_plugin_manager

    result = ctx.dispatch_tool(args.tool, args.arguments)
    print(json.dumps({"plugins": get_plugin_manager().list_plugins(), "result": result}))
