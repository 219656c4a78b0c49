"""OpenCode."""

from __future__ import annotations

from memwiki_hooks.agents._plugin import Plugin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memwiki_hooks.observation import Json


class OpenCode(Plugin):
    name = "opencode"
    title = "OpenCode"
    program = "opencode"
    tested = "1.19.5"
    default_folder = "~/.config/opencode"
    folder_variable = "OPENCODE_CONFIG_DIR"
    hooks_name = "plugins/memwiki.js"
    script = "opencode.js"
    mcp_name = "opencode.json"
    mcp_key = ("mcp",)
    resume_with = "--session"
    yolo_flag = "--auto"

    def mcp_entry(self, command: str, arguments: list[str]) -> Json:
        return {"type": "local", "command": [command, *arguments]}


AGENT = OpenCode()
