"""Command Code. Its hooks carry neither prompts nor what its model says."""

from __future__ import annotations

from memwiki_hooks.agents._claude_shaped import ClaudeShaped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memwiki_hooks.observation import Json


class CommandCode(ClaudeShaped):
    name = "command-code"
    title = "Command Code"
    program = "commandcode"
    default_folder = "~/.commandcode"
    events = ("SessionStart", "PostToolUse", "Stop")

    def mcp_entry(self, command: str, arguments: list[str]) -> Json:
        return {"transport": "stdio", "enabled": True, "command": command, "args": arguments}


AGENT = CommandCode()
