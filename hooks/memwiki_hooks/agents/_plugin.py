"""Agents that load JavaScript instead of running commands. Our plugin runs the command."""

from __future__ import annotations

import json
import os

from memwiki_hooks.agents.generic import Generic


class Plugin(Generic):
    script: str  # in `_plugins/`
    mcp_name = "mcp.json"
    # The briefing goes into the system prompt, which is not stored with the session.
    keeps_briefing_on_resume = False

    def own_files(self, launcher: str, commands: dict[str, str]) -> dict[str, str]:
        heading = (
            "// Written by memwiki, which replaces it on `memwiki setup`.\n"
            f"const LAUNCHER = {json.dumps(launcher)};\nconst AGENT = {json.dumps(self.name)};\n"
        )
        return {self.hooks_file(): "\n".join([heading, _source("send.js"), _source(self.script)])}


def _source(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), "_plugins", name), encoding="utf-8") as file:
        return file.read()
