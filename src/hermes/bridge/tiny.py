"""Registers the `tiny` platform. The adapter is imported only by a gateway that uses it."""

from __future__ import annotations

from functools import partial
from typing import Any

from . import session
from .registration import Registration
from .tiny_turn import note_agent_end, note_agent_start

KEY_VARIABLE = "TINY_PRIVATE_KEY"
MAX_MESSAGE_LENGTH = 12_000


def register(ctx: Any, registration: Registration) -> None:
    def create_adapter(config: Any) -> Any:
        from .tiny_adapter import TinyAdapter

        return TinyAdapter(config, registration)

    ctx.register_platform(
        **registration["shims"]["tiny"]["platform"],
        adapter_factory=create_adapter,
        check_fn=lambda: True,
        validate_config=_is_configured,
        is_connected=_is_configured,
        env_enablement_fn=_home_channel,
        standalone_sender_fn=partial(_send_without_gateway, create_adapter),
        max_message_length=MAX_MESSAGE_LENGTH,
    )
    ctx.register_hook("pre_llm_call", note_agent_start)
    ctx.register_hook("on_session_end", note_agent_end)


def setting(name: str) -> str:
    return session.variable(name) or ""


def _is_configured(config: Any) -> bool:
    relay_url = (config.extra or {}).get("relay_url") or setting("TINY_RELAY_URL")
    return bool(relay_url and setting(KEY_VARIABLE))


def _home_channel() -> dict[str, Any] | None:
    """Hermes asks for this while it reads its config, before there is a connector to ask."""
    if not setting(KEY_VARIABLE):
        return None
    from hermes_cli.config import load_config

    extra = ((load_config().get("platforms") or {}).get("tiny") or {}).get("extra") or {}
    rooms = (
        extra.get("home_channel")
        or setting("TINY_HOME_CHANNEL")
        or extra.get("rooms")
        or extra.get("channels")
        or setting("TINY_CHANNELS")
    )
    room = str(rooms[0] if isinstance(rooms, list) else rooms).split(",")[0].strip()
    return {"home_channel": {"chat_id": room, "name": room}} if room else None


async def _send_without_gateway(
    create_adapter: Any,
    config: Any,
    chat_id: str,
    message: str,
    *,
    thread_id: str | None = None,
    media_files: list[tuple[str, bool]] | None = None,
    **_: Any,
) -> dict[str, Any]:
    """For cron and `hermes send`. It takes no lock, so it works beside a running gateway."""
    from .process import BackendError

    adapter = create_adapter(config)
    metadata = {"thread_id": thread_id}
    try:
        await adapter.connector.open()
        results = [await adapter.send(chat_id, message, metadata=metadata)] if message else []
        for path, _is_voice in media_files or []:
            results.append(await adapter.send_document(chat_id, path, metadata=metadata))
    except BackendError as error:
        return {"error": str(error)}
    finally:
        await adapter.connector.close()
    if errors := [result.error for result in results if not result.success]:
        return {"error": "; ".join(errors)}
    sent = {"success": True, "message_id": results[0].message_id if results else None}
    if any(result.raw_response["is_queued"] for result in results):
        sent["note"] = "The relay has not taken it yet. It is stored, and will be sent again."
    return sent
