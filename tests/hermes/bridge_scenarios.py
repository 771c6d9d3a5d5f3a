"""Drives the installed bridge through Hermes's own loader and registry. Run by bridge_test.ts."""

import json
import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hermes_cli.plugins import discover_plugins

discover_plugins()
MODULES_AFTER_LOADING = set(sys.modules)

from tools.registry import registry  # noqa: E402

SPINNER = 'require("fs").writeFileSync("pid", String(process.pid)); for (;;);'


def run(task_id=None, **args):
    return json.loads(registry.dispatch("run_javascript", args, task_id=task_id, novel_keyword=1))


def printed(code, **args):
    result = run(code=code, **args)
    assert result["ok"], result
    return result["details"]["stdout"].strip()


def backend_pid():
    return int(printed("console.log(process.ppid)"))


def wait_for(probe):
    deadline = time.monotonic() + 60
    while not (value := probe()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return value


def spinner_pid():
    return int(wait_for(lambda: Path("pid").exists() and Path("pid").read_text()))


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ")[-1].startswith("Z")
    except OSError:
        return True


def loading_starts_nothing():
    assert "tools.approval" not in MODULES_AFTER_LOADING
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("satchel")]
    assert registry.get_schema("run_javascript")["parameters"]["type"] == "object"


def sessions_run_at_once_in_their_own_directories():
    from tools.terminal_tool import record_session_cwd

    folders = [Path.cwd() / f"session {n}" for n in range(4)]
    for folder in folders:
        folder.mkdir()
        record_session_cwd(folder.name, str(folder))
    code = """const fs = require("fs"); fs.writeFileSync("started", "");
        while (!fs.existsSync("go")) await new Promise((resolve) => setTimeout(resolve, 20));
        console.log(process.ppid, process.cwd())"""
    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(printed, code, task_id=folder.name) for folder in folders]
        wait_for(lambda: all((folder / "started").exists() for folder in folders))
        for folder in folders:
            (folder / "go").touch()
    assert [call.result() for call in calls] == [f"{backend_pid()} {path}" for path in folders]

    record_session_cwd("remote", "/only/in/a/container")
    assert "does not exist on the machine" in run("remote", code="")["error"]


def an_interrupt_cancels_one_call():
    from tools.interrupt import set_interrupt

    before = backend_pid()
    with ThreadPoolExecutor(1) as pool:
        thread = pool.submit(threading.get_ident).result()
        call = pool.submit(run, code=SPINNER, timeout=600)
        pid = spinner_pid()
        set_interrupt(True, thread)
    assert "cancelled" in call.result()["error"]
    wait_for(lambda: has_ended(pid))
    assert backend_pid() == before


def a_dead_backend_is_reported_and_replaced():
    first = backend_pid()
    with ThreadPoolExecutor(1) as pool:
        call = pool.submit(run, code=SPINNER, timeout=600)
        pid = spinner_pid()
        os.kill(first, signal.SIGKILL)
    assert "ended during the call" in call.result()["error"]
    wait_for(lambda: has_ended(pid))

    second = backend_pid()
    os.kill(second, signal.SIGKILL)
    wait_for(lambda: not Path(f"/proc/{second}").exists())
    assert backend_pid() not in (first, second)


def a_frozen_backend_is_replaced():
    frozen = backend_pid()
    module = sys.modules["hermes_plugins.satchel.backend"]
    patience, module.SILENCE_SECONDS = module.SILENCE_SECONDS, 1
    os.kill(frozen, signal.SIGSTOP)
    assert "stopped answering" in run(code="", stdin="x" * 1_000_000)["error"]
    module.SILENCE_SECONDS = patience
    assert backend_pid() != frozen


def approval_goes_to_the_prompt_of_hermes():
    from tools.terminal_tool import set_approval_callback

    assert "approval" in run(code="", allow_outside_workdir=True)["error"]

    os.environ["HERMES_INTERACTIVE"] = "1"
    answers, questions = ["deny", "session", "deny"], []

    def prompt(_command, description, **_):
        questions.append(description)
        return answers.pop(0)

    set_approval_callback(prompt)
    read = 'console.log(require("fs").readFileSync("../outside/secret.txt").length)'
    assert "approval" in run(code=read, allow_outside_workdir=True)["error"]
    for _ in range(2):
        assert int(printed(read, allow_outside_workdir=True)) > 0
    assert not run(code=read)["ok"]
    assert not run(code="", allow_outside_workdir=True, allow_net=["a.invalid"])["ok"]
    assert len(questions) == 3
    assert "outside the working directory" in questions[0] and "a.invalid" in questions[2]


def settings_follow_the_config_and_secrets_stay_behind():
    from hermes_cli.config import load_config, save_config

    os.environ["OPENAI_API_KEY"] = "decoy"
    assert b"decoy" not in Path(f"/proc/{backend_pid()}/environ").read_bytes()
    config = load_config()
    config["plugins"]["entries"] = {"satchel": {"settings": {"max_timeout": 5}}}
    save_config(config)
    assert "at most 5 seconds" in run(code="", timeout=6)["error"]


def each_home_has_its_own_backend():
    from hermes_constants import reset_hermes_home_override, set_hermes_home_override

    first = backend_pid()
    profile = Path.home() / ".hermes/profiles/second"
    profile.mkdir(parents=True)
    token = set_hermes_home_override(profile)
    assert backend_pid() != first
    reset_hermes_home_override(token)
    assert backend_pid() == first


def other_loaders_are_served():
    module = sys.modules["hermes_plugins.satchel"]
    module.register(object())

    class NewerContext:
        manifest = None

        def __getattr__(self, name):
            return unloaders.append if name == "on_unload" else lambda *_, **__: None

    unloaders = []
    pid = backend_pid()
    module.register(NewerContext())
    unloaders[0]()
    wait_for(lambda: has_ended(pid))


globals()[sys.argv[1]]()
print("passed")
