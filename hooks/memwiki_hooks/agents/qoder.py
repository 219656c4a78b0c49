"""Qoder CLI."""

from __future__ import annotations

from memwiki_hooks.agents._claude_shaped import TURN_EVENTS, ClaudeShaped


class Qoder(ClaudeShaped):
    name = "qoder"
    title = "Qoder"
    program = "qodercli"
    default_folder = "~/.qoder"
    folder_variable = "QODER_CONFIG_DIR"
    mcp_name = "settings.json"
    events = (*TURN_EVENTS, "SubagentStop", "PostCompact", "SessionEnd")


AGENT = Qoder()
