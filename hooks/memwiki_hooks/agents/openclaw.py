"""OpenClaw."""

from __future__ import annotations

import json
import os

from memwiki_hooks.agents._plugin import Plugin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memwiki_hooks.observation import Json


class OpenClaw(Plugin):
    name = "openclaw"
    title = "OpenClaw"
    program = "openclaw"
    default_folder = "~/.openclaw"
    folder_variable = "OPENCLAW_STATE_DIR"
    hooks_name = "extensions/memwiki/index.mjs"
    script = "openclaw.js"
    mcp_name = "openclaw.json"
    mcp_key = ("mcp", "servers")

    def own_files(self, launcher: str, commands: dict[str, str]) -> dict[str, str]:
        manifest = {
            "id": "memwiki",
            "description": f"Records sessions through {launcher}",
            "activation": {"onStartup": True},
            "configSchema": {"type": "object", "additionalProperties": False},
        }
        path = os.path.join(os.path.dirname(self.hooks_file()), "openclaw.plugin.json")
        return super().own_files(launcher, commands) | {path: json.dumps(manifest, indent=2) + "\n"}

    def hooks_permit(self) -> tuple[str, tuple[str, ...], Json]:
        permit = {"enabled": True, "hooks": {"allowConversationAccess": True}}
        return self.mcp_file(), ("plugins", "entries", "memwiki"), permit


AGENT = OpenClaw()
