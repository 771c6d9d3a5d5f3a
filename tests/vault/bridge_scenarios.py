"""Drives the guard and the provider through Hermes's own loaders. Run by bridge_test.ts."""

import json
import os
import signal
import sys
import threading
from pathlib import Path

from hermes_cli.middleware import run_tool_execution_middleware
from hermes_cli.plugins import discover_plugins
from plugins.memory import load_memory_provider

discover_plugins()
MODE = "PERSEUS_VAULT_AUTHORITY_MODE"


def call(tool="write_file", run=lambda: "ran"):
    return run_tool_execution_middleware(tool, {"n": 1.0}, lambda _: run(), tool_call_id="c")


def backend():
    (only,) = sys.modules["_satchel_backends"].by_home.values()
    return only


def kill_backend():
    process = backend()._process
    process.kill()
    process.ended.wait()


def blocked(result):
    return json.loads(result)["error"]


def an_idle_guard_starts_nothing():
    del os.environ[MODE]
    assert call() == "ran"
    os.environ[MODE] = "enforce"
    assert call("read_file") == "ran"
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("satchel")]


def a_frozen_or_missing_backend_blocks():
    assert call() == "ran"
    sys.modules["hermes_plugins.satchel.vault"].AUTHORIZE_SECONDS.update(enforce=0.3, shadow=0.3)
    os.kill(backend()._process._child.pid, signal.SIGSTOP)
    assert "did not answer" in blocked(call())
    kill_backend()
    backend()._registration["command"] = [str(Path("gone").absolute())]
    assert "Cannot start" in blocked(call())
    os.environ[MODE] = "enfroce"
    assert "Cannot start" in blocked(call())
    os.environ[MODE] = "shadow"
    assert call() == call("novel_tool") == "ran"


def a_tool_that_ran_keeps_its_result_and_gets_its_receipt():
    assert call(run=lambda: backend()._process.kill() or "ran") == "ran"
    try:
        call(run=lambda: 1 / 0)
    except ZeroDivisionError:
        return
    raise AssertionError("the tool's exception was swallowed")


def only_a_person_approves():
    from tools.approval import enable_session_yolo, set_current_session_key
    from tools.terminal_tool import set_approval_callback

    os.environ["HERMES_INTERACTIVE"] = "1"
    answers = ["session", "deny"]
    set_approval_callback(lambda *_, **__: answers.pop(0))
    assert call("cronjob") == "ran"
    assert "denied" in blocked(call("cronjob"))
    os.environ["HERMES_CRON_SESSION"] = "1"
    assert "asks nobody" in blocked(call("cronjob"))
    del os.environ["HERMES_CRON_SESSION"]
    set_current_session_key("chat")
    enable_session_yolo("chat")
    assert "asks nobody" in blocked(call("cronjob"))


def the_provider_reports_problems_and_outlives_its_backend():
    os.environ[MODE] = "enfroce"
    provider, warnings = load_memory_provider("perseus-vault"), []
    assert provider.lifecycle_capabilities()["semantic_rejection"] is False
    assert "not connected" in provider.handle_tool_call("perseus_recall", {"query": "a"})
    # A slow machine may miss the two seconds that the search for the guide is given.
    for _ in range(20):
        provider.initialize("one", platform="cli", warning_callback=warnings.append)
        if "vault-operating-guide" in provider.system_prompt_block():
            break
    assert "off, shadow or enforce" in warnings[0]
    assert warnings[0] in provider.system_prompt_block()
    assert "vault-operating-guide" in provider.system_prompt_block()
    assert provider.context_decision_projection([])["decision"] == "abstain"

    provider.sync_turn("We decided on tabs, not spaces.", "Fine.")
    provider.on_session_switch("one", rewound=True)
    kill_backend()
    provider.on_session_end([{"role": "user", "content": [{"text": "We decided on Postgres."}]}])
    provider.shutdown()
    recalled = json.loads(provider.handle_tool_call("perseus_recall", {"query": "decided"}))
    assert [item["text"] for item in recalled["items"]] == ["We decided on Postgres."]

    provider.save_config({"url": "http://vault.test/message", "token": "hush"}, "")
    config = (Path.home() / ".hermes/config.yaml").read_text()
    assert "vault.test" in config and "hush" not in config


def a_fault_is_reported_when_the_plugin_started_the_backend():
    assert call() == "ran"
    Path("HERMES.md").write_text("memory_bank:")
    provider = load_memory_provider("perseus-vault")
    provider.initialize("one", platform="cli")
    assert "Tell the user: Memory is off until line 1" in provider.system_prompt_block()
    assert provider.prefetch("deploys") == ""
    Path("HERMES.md").unlink()


globals()[sys.argv[1]]()
print("passed")
