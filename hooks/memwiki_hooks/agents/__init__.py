"""One module per agent, named after it. Each defines `AGENT`; nothing else needs to know it."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memwiki_hooks.observation import Json, Observation


class Agent:
    """How one agent's payloads read, how it is answered, and where its hooks are configured."""

    name: str
    title: str
    program: str  # its command on the PATH
    events: tuple[str, ...]  # those to install; the first one starts a session
    session_variable = ""  # tells the commands that the agent runs which session they are in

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
        raise NotImplementedError

    def empty_hooks_file(self) -> Json:
        """What a new hooks file must hold beside `hooks`."""
        return {}

    def hook_entry(self, event: str, command: str) -> Json:
        """The element of `hooks.<event>` that runs `command`."""
        raise NotImplementedError


def names() -> list[str]:
    modules = (name.removesuffix(".py") for name in os.listdir(os.path.dirname(__file__)))
    return sorted(name.replace("_", "-") for name in modules if name[0] not in "_.")


def find(name: str) -> Agent | None:
    if name not in names():
        return None
    agent: Agent = __import__(f"{__name__}.{name.replace('-', '_')}", fromlist=["AGENT"]).AGENT
    return agent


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
