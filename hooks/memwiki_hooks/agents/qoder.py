"""Qoder CLI."""

from __future__ import annotations

from memwiki_hooks.agents._claude_shaped import ClaudeShaped


class Qoder(ClaudeShaped):
    name = "qoder"
    title = "Qoder"
    program = "qodercli"
    default_folder = "~/.qoder"
    folder_variable = "QODER_CONFIG_DIR"
    mcp_name = "settings.json"
    events = (
        "SessionStart",
        "UserPromptSubmit",
        "PostToolUse",
        "PostToolUseFailure",
        "Stop",
        "SubagentStop",
        "PostCompact",
        "SessionEnd",
    )


AGENT = Qoder()
