"""Programs that get the MCP server but no hooks."""

from __future__ import annotations

import sys

from memwiki_hooks.agents import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memwiki_hooks.observation import Json

_APPLICATIONS = "~/Library/Application Support" if sys.platform == "darwin" else "~/.config"


class McpOnly(Client):
    def __init__(self, name: str, title: str, file: str, key: str, **fields: object) -> None:
        self.name, self.title, self.mcp_key, self._fields = name, title, (key,), fields
        self.default_folder, _, self.mcp_name = file.rpartition("/")

    def mcp_entry(self, command: str, arguments: list[str]) -> Json:
        return {**self._fields, "command": command, "args": arguments}


class Goose(McpOnly):
    def mcp_entry(self, command: str, arguments: list[str]) -> Json:
        return {**self._fields, "name": "memwiki", "cmd": command, "args": arguments}


CLIENTS = [
    McpOnly(
        "claude-desktop",
        "Claude Desktop",
        f"{_APPLICATIONS}/Claude/claude_desktop_config.json",
        "mcpServers",
    ),
    Goose(
        "goose", "Goose", "~/.config/goose/config.yaml", "extensions", type="stdio", enabled=True
    ),
    McpOnly("vscode", "VS Code", f"{_APPLICATIONS}/Code/User/mcp.json", "servers", type="stdio"),
    McpOnly("windsurf", "Windsurf", "~/.codeium/windsurf/mcp_config.json", "mcpServers"),
    McpOnly("zed", "Zed", "~/.config/zed/settings.json", "context_servers"),
]
