"""Agents that also run the hooks of another. Each of their events must be recorded once."""

from __future__ import annotations

import os

from memwiki_hooks import files
from memwiki_hooks.agents import Agent, find

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memwiki_hooks.observation import Json

# Whose hooks, who runs them, and what gives it away: a field, and a variable if that is not enough.
_BORROWERS = (
    ("claude-code", "cursor", "conversation_id", ""),
    ("claude-code", "cursor", "cursor_version", ""),
    ("claude-code", "copilot", "timestamp", "COPILOT_CLI"),
)


def real_sender(addressed: Agent, payload: Json) -> Agent | None:
    """None for an event that its sender also delivers through hooks of its own."""
    for lender, name, key, variable in _BORROWERS:
        if lender == addressed.name and key in payload and (not variable or variable in os.environ):
            sender = find(name) or addressed
            own_hooks = files.read_regular(sender.hooks_file(), 1_000_000) or b""
            return None if b"/bin/memwiki-hook" in own_hooks else sender
    return addressed
