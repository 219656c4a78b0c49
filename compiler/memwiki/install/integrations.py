"""The two ways in which memwiki is wired into another program: hooks and MCP."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from memwiki.core.home import Home
from memwiki.install.hook_entries import hook_parts
from memwiki.install.launcher import MCP_LAUNCHER, launcher_path
from memwiki.install.mcp_entries import mcp_parts
from memwiki.install.part import Part
from memwiki_hooks.agents import Agent, Client

HOOKS, MCP = "hooks", "MCP server"


@dataclass(frozen=True)
class Integration:
    client: Client
    kind: str
    parts: list[Part]
    launcher: Path
    preview_command: str

    @property
    def command(self) -> str:
        """Installs or mends it."""
        return f"{self.preview_command} --apply"


def hooks_of(home: Home, agent: Agent) -> Integration:
    command = f"memwiki install-hooks --agent {agent.name}"
    return Integration(agent, HOOKS, hook_parts(home, agent), launcher_path(home), command)


def mcp_of(home: Home, client: Client) -> Integration:
    command = f"memwiki install-mcp --client {client.name}"
    launcher = launcher_path(home, MCP_LAUNCHER)
    return Integration(client, MCP, mcp_parts(home, client), launcher, command)


def integrations_of(home: Home, client: Client) -> list[Integration]:
    hooks = [hooks_of(home, client)] if isinstance(client, Agent) else []
    return [integration for integration in (*hooks, mcp_of(home, client)) if integration.parts]


def is_present(client: Client) -> bool:
    return bool(client.program and shutil.which(client.program)) or os.path.isdir(client.folder())
