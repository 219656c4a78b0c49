"""Devin CLI. It also runs Claude Code's hooks."""

from __future__ import annotations

import os

from memwiki_hooks.agents import mapping, string
from memwiki_hooks.agents._claude_shaped import KINDS, ClaudeShaped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memwiki_hooks.observation import Json, Observation


class Devin(ClaudeShaped):
    name = "devin"
    title = "Devin CLI"
    program = "devin"
    default_folder = "~/.config/devin"
    hooks_name = "config.json"
    mcp_name = "mcp_config.json"
    exit_label = "Exit code: "
    restarts_after_compaction = False
    kinds = KINDS | {"PostCompaction": "compaction"}
    events = (
        "SessionStart",
        "UserPromptSubmit",
        "PostToolUse",
        "Stop",
        "PostCompaction",
        "SessionEnd",
    )

    def observe(self, event: str, payload: Json) -> Observation | None:
        usual = {
            "cwd": os.environ.get("DEVIN_PROJECT_DIR"),
            "error": string(mapping(payload, "tool_response"), "error"),
        }
        return super().observe(event, usual | payload)


AGENT = Devin()
