"""Agents that also run the hooks of another. Each of their events must be recorded once."""

from __future__ import annotations

import os

from memwiki_hooks import files
from memwiki_hooks.agents import Agent, find

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memwiki_hooks.observation import Json

# Who runs whose hooks, and the field or the variable that gives it away.
_BORROWERS = (
    ("grok", ("claude-code", "cursor"), "hookEventName"),
    ("cursor", ("claude-code",), "conversation_id"),
    ("cursor", ("claude-code",), "cursor_version"),
    ("copilot", ("claude-code",), "COPILOT_CLI"),
    ("devin", ("claude-code",), "DEVIN_PROJECT_DIR"),
)


def real_sender(addressed: Agent, payload: Json) -> Agent | None:
    """The agent that really sent an event. None if its own hooks deliver the event too."""
    # An agent that was started from another one's shell has that one's variables too.
    if os.environ.get(addressed.session_variable) == payload.get("session_id", ""):
        return addressed
    for name, lenders, sign in _BORROWERS:
        if addressed.name in lenders and (sign in payload or sign in os.environ):
            sender = find(name) or addressed
            own_hooks = files.read_regular(sender.hooks_file(), 1_000_000) or b""
            return None if b"/bin/memwiki-hook" in own_hooks else sender
    return addressed
