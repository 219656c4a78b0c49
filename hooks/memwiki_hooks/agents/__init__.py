"""One module per agent, named after it. Each defines `AGENT`; nothing else needs to know it."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memwiki_hooks.observation import Json, Observation


class Client:
    """A program that can use memwiki's MCP server, and where it keeps its settings."""

    name: str
    title: str
    program = ""  # its command on the PATH
    tested = ""  # the version that the tests run; empty if it is built from documentation
    default_folder: str
    folder_variable = ""  # moves that folder

    mcp_name = "mcp.json"  # empty if it has no MCP client
    mcp_key: tuple[str, ...] = ("mcpServers",)  # leads to the servers in that file

    def folder(self) -> str:
        return os.environ.get(self.folder_variable) or os.path.expanduser(self.default_folder)

    def mcp_file(self) -> str:
        return os.path.join(self.folder(), self.mcp_name)

    def mcp_entry(self, command: str, arguments: list[str]) -> Json:
        return {"command": command, "args": arguments}

    def mcp_approval(self) -> tuple[str, tuple[str, ...], str] | None:
        """A file, a list in it, and the rule there that lets our tools run without a question."""
        return None


class Agent(Client):
    """How one agent's payloads read, how it is answered, and where its hooks are configured."""

    events: tuple[str, ...]  # those to install; the first one starts a session
    session_variable = ""  # tells the commands that the agent runs which session they are in

    hooks_name = "settings.json"
    hooks_key: tuple[str, ...] = ("hooks",)  # leads to the events in that file

    def sender(self, payload: Json) -> Agent:
        """The agent that really sent this: some run the hooks of another."""
        return self

    def observe(self, event: str, payload: Json) -> Observation | None:
        """A draft, still unbounded and unredacted. None for an event that is not recorded."""
        raise NotImplementedError

    def reply(self, event: str, context: str, notice: str) -> Json:
        """The output that gives `context` to the model and shows `notice` to the user."""
        raise NotImplementedError

    def hooks_file(self) -> str:
        return os.path.join(self.folder(), self.hooks_name)

    def empty_hooks_file(self) -> Json:
        """What a new hooks file must hold beside the hooks."""
        return {}

    def hook_entry(self, event: str, command: str) -> Json:
        """The element of an event's list that runs `command`."""
        raise NotImplementedError


def names() -> list[str]:
    modules = (name.removesuffix(".py") for name in os.listdir(os.path.dirname(__file__)))
    return sorted(name.replace("_", "-") for name in modules if name[0] not in "_.")


def find(name: str) -> Agent | None:
    if name not in names():
        return None
    agent: Agent = __import__(f"{__name__}.{name.replace('-', '_')}", fromlist=["AGENT"]).AGENT
    return agent


def known_agents() -> list[Agent]:
    return [agent for name in names() if (agent := find(name))]


def known_clients() -> list[Client]:
    """The agents, and the programs that have MCP but no hooks."""
    return [*known_agents()]


def title_of(name: str) -> str:
    agent = find(name)
    return agent.title if agent else name


# Payloads are foreign input: a field of the wrong type reads as an absent one.


def string(source: Any, *keys: str) -> str:
    """The first of these fields that holds text."""
    values = (source.get(key) for key in keys) if isinstance(source, dict) else ()
    return next((value for value in values if isinstance(value, str) and value), "")


def mapping(source: Any, key: str) -> Json:
    value = source.get(key) if isinstance(source, dict) else None
    return value if isinstance(value, dict) else {}


def items(source: Any, key: str) -> list[Any]:
    value = source.get(key) if isinstance(source, dict) else None
    return value if isinstance(value, list) else []
