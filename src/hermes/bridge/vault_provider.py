"""The MemoryProvider. `satchel install` copies this file to plugins/perseus-vault/__init__.py."""

from __future__ import annotations

import json
import logging
from typing import Any

from agent.memory_provider import MemoryProvider

from . import calls, session
from .process import BackendError, Message
from .registration import load_registration
from .vault import authority_mode

logger = logging.getLogger(__name__)

CALL_SECONDS = 15.0
# Hermes gives a prefetch eight seconds.
PREFETCH_SECONDS = 6.0
TOOL_SECONDS = 45.0

PROMPT_HEADING = "## Long-term memory: Perseus Vault"


def register(ctx: Any) -> None:
    if hasattr(ctx, "register_memory_provider"):
        ctx.register_memory_provider(VaultProvider())


class VaultProvider(MemoryProvider):  # type: ignore[misc]
    """One agent's memory. The backend decides everything; this says which session is asking."""

    def __init__(self) -> None:
        self._registration = load_registration()
        self._static: Message = self._registration["shims"]["vault"]
        self._settings: Message | None = None
        self._place: dict[str, str] = {}
        self._principal = ""
        self._prompt = ""

    @property
    def name(self) -> str:
        return str(self._static["provider"])

    def is_available(self) -> bool:
        own = session.settings(self._registration)["config"]["memory"][self.name]
        configured = own.get("token") if isinstance(own, dict) else None
        tokens = (session.variable(self._static["token_variable"]), configured)
        return any(str(token or "").strip() for token in tokens)

    def initialize(self, session_id: str, **kwargs: Any) -> None:
        from agent.runtime_cwd import resolve_agent_cwd

        # Later calls come on threads that do not know the profile, so all of it is read now.
        self._settings = session.settings(self._registration)
        names = (kwargs.get(key) for key in ("user_id", "user_id_alt", "agent_identity"))
        self._principal = str(next(filter(None, names), ""))
        self._place = {
            "id": self._key_of(session_id),
            "cwd": str(resolve_agent_cwd().absolute()),
            "platform": str(kwargs.get("platform") or ""),
            "agentContext": str(kwargs.get("agent_context") or "primary"),
        }
        problems, guidance = self._guard_problems(), []
        try:
            guidance.append(self._call("start"))
        except BackendError as error:
            problems.append(str(error))
        for problem in problems:
            logger.warning("%s", problem)
            if warn := kwargs.get("warning_callback"):
                warn(problem)
        notices = [f"Tell the user: {problem}" for problem in problems]
        self._prompt = "\n".join([PROMPT_HEADING, *guidance, *notices])

    def system_prompt_block(self) -> str:
        return self._prompt

    def get_tool_schemas(self) -> list[Message]:
        return list(self._static["tools"])

    def handle_tool_call(self, tool_name: str, args: Message, **kwargs: Any) -> str:
        try:
            if not any(schema["name"] == tool_name for schema in self._static["tools"]):
                raise BackendError(f"unknown tool {tool_name}")
            if self._settings is None:
                raise BackendError(f"{self.name} not connected")
            place = {"cwd": self._place["cwd"], "session": self._place["id"]}
            params = {"name": tool_name, "args": args or {}, **place}
            return str(self._send("tool", params, TOOL_SECONDS))
        except BackendError as error:
            return json.dumps({"success": False, "error": str(error)})

    def prefetch(self, query: str, **kwargs: Any) -> str:
        return str(self._try("prefetch", timeout=PREFETCH_SECONDS, query=query) or "")

    def queue_prefetch(self, query: str, **kwargs: Any) -> None:
        self._try("warm", query=query)

    def sync_turn(self, user_content: Any, assistant_content: Any, **kwargs: Any) -> None:
        turn = [_said("user", user_content), _said("assistant", assistant_content)]
        self._try("observe", messages=turn, isLast=False)

    def on_session_end(self, messages: list[Message]) -> None:
        spoken = [item for item in messages or [] if item.get("role") in ("user", "assistant")]
        said = [_said(item["role"], item.get("content")) for item in spoken]
        self._try("observe", messages=said, isLast=True)

    def on_session_switch(
        self, new_session_id: str, *, rewound: bool = False, **kwargs: Any
    ) -> None:
        self._try("leave", rewound=bool(rewound))
        self._place = {**self._place, "id": self._key_of(new_session_id)}

    def on_memory_write(
        self, action: str, target: str, content: str, metadata: Message | None = None
    ) -> None:
        old = str((metadata or {}).get("old_text") or "")
        self._try("mirror", action=action, target=target, content=content or "", oldText=old)

    def shutdown(self) -> None:
        self._try("stop")

    def lifecycle_capabilities(self) -> Message:
        return dict(self._static["lifecycle"])

    def context_decision_projection(
        self, selected_sources: list[Message], **options: Any
    ) -> Message:
        """Takes `decision`, `reason_codes` and `stage_refs`. Raises ValueError for a bad source."""
        request = json.dumps({**options, "sources": selected_sources})
        try:
            return dict(self._call("decide", requestJson=request))
        except BackendError as error:
            raise ValueError(str(error)) from error

    def get_config_schema(self) -> list[Message]:
        return list(self._static["setup_fields"])

    def save_config(self, values: Message, hermes_home: str) -> None:
        from hermes_cli.config import load_config, save_config

        keys = [field["key"] for field in self.get_config_schema() if not field.get("secret")]
        config = load_config()
        memory = config.setdefault("memory", {})
        answers = {key: values[key] for key in keys if key in values}
        memory[self.name] = {**(memory.get(self.name) or {}), **answers}
        save_config(config)

    def get_status_config(self, config: Message | None) -> Message:
        shown = {key: "(set)" if key == "token" else value for key, value in (config or {}).items()}
        shown["authority"] = " ".join([authority_mode(self._registration), *self._guard_problems()])
        return shown

    def _guard_problems(self) -> list[str]:
        """Only the general plugin can guard tools, and if it did not load it cannot say so."""
        from hermes_cli.plugins import discover_plugins, get_plugin_manager

        mode, variable = authority_mode(self._registration), self._static["mode_variable"]
        if mode == "off":
            return []
        problems = []
        if mode not in self._static["modes"]:
            problems.append(f"{variable} must be off, shadow or enforce. Correct it.")
        discover_plugins()
        plugins = get_plugin_manager().list_plugins()
        if not any(plugin["name"] == "satchel" and plugin["middleware"] for plugin in plugins):
            problems.append(
                f"{variable} is set, but the satchel plugin is not loaded, so tools run "
                "unchecked. Run `satchel doctor`."
            )
        return problems

    def _key_of(self, session_id: str) -> str:
        return json.dumps([session_id, self._principal])

    def _try(self, method: str, **params: Any) -> Any:
        """Memory that fails must not fail the turn."""
        if self._settings is None:
            return None
        try:
            return self._call(method, **params)
        except BackendError as error:
            logger.warning("Perseus Vault: %s failed: %s", method, error)
            return None

    def _call(self, method: str, timeout: float = CALL_SECONDS, **params: Any) -> Any:
        return self._send(f"vault.{method}", {"place": self._place, **params}, timeout)

    def _send(self, method: str, params: Message, timeout: float) -> Any:
        return calls.call(
            self._registration, method, params, settings=self._settings, timeout=timeout
        )


def _said(role: str, content: Any) -> Message:
    """The text of a message, which is a list of parts when it has images."""
    parts = content if isinstance(content, list) else [{"text": content}]
    texts = (part.get("text") for part in parts if isinstance(part, dict))
    return {"role": role, "text": "\n".join(text for text in texts if isinstance(text, str))}
