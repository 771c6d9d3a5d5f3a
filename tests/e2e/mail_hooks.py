"""Fires turn hooks through Hermes's own dispatcher, with one long message waiting."""

import contextvars
import itertools

from hermes_cli.plugins import discover_plugins, invoke_hook
from tools.skill_provenance import BACKGROUND_REVIEW, set_current_write_origin

turn_ids = map(str, itertools.count())


def turn(session="chat", content="Hi", platform="cli", ends=True, **end):
    """Returns the context that the turn was given."""
    ids = {"session_id": session, "turn_id": next(turn_ids), "platform": platform}
    history = [{"role": "user", "content": content}]
    results = invoke_hook("pre_llm_call", conversation_history=history, **ids)
    if ends:
        invoke_hook("on_session_end", **{**ids, "completed": True, "interrupted": False, **end})
    return "".join(result["context"] for result in results)


def review():
    set_current_write_origin(BACKGROUND_REVIEW)
    return turn()


discover_plugins()
assert not contextvars.copy_context().run(review)
assert not turn(platform="curator")
assert not turn(content=[{"type": "image_url"}])
assert 2900 < len(turn(completed=False)) <= 3000
assert turn(interrupted=True)

assert turn(ends=False)
assert not contextvars.copy_context().run(review)
assert not turn("other")
invoke_hook("on_session_finalize", session_id="chat")

assert turn("other", session_id="other, after compression")
assert not turn()
print("passed")
