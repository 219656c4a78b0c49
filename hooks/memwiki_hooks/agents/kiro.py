"""Kiro CLI 3."""

from __future__ import annotations

import json

from memwiki_hooks.agents._claude_shaped import TIMEOUT_SECONDS, ClaudeShaped


class Kiro(ClaudeShaped):
    name = "kiro"
    title = "Kiro"
    program = "kiro-cli"
    default_folder = "~/.kiro"
    folder_variable = "KIRO_HOME"
    hooks_name = "hooks/memwiki.json"
    mcp_name = "settings/mcp.json"
    events = ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop")

    def own_files(self, launcher: str, commands: dict[str, str]) -> dict[str, str]:
        hooks = [
            {
                "name": f"memwiki {event}",
                "trigger": event,
                "action": {"type": "command", "command": command},
                "timeout": TIMEOUT_SECONDS,
            }
            for event, command in commands.items()
        ]
        return {self.hooks_file(): json.dumps({"version": "v1", "hooks": hooks}, indent=2) + "\n"}

    def reply(self, event: str, context: str, notice: str) -> str:
        return context


AGENT = Kiro()
