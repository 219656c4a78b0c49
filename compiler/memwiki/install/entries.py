"""Our entries in the text of a hooks file: finding, adding and removing them.

Every function raises `ValueError` for text that is no hooks file.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from memwiki.core.home import Home
from memwiki.install import jsonc
from memwiki.install.launcher import hook_command, is_hook_command
from memwiki_hooks.agents import Agent, items, string


@dataclass(frozen=True)
class Hook:
    """One of ours. Most agents nest handlers in entries; for the rest, the two are the same."""

    event: str
    entry: dict[str, Any]
    handler: dict[str, Any]
    location: jsonc.Location  # of the handler

    @property
    def command(self) -> str:
        return string(self.handler, "command")


def read_settings(text: str) -> dict[str, Any]:
    settings = {} if jsonc.is_blank(text) else jsonc.loads(text)
    if not isinstance(settings, dict):
        raise ValueError("it must hold one object, {...}")
    if not isinstance(settings.get("hooks", {}), dict):
        raise ValueError('"hooks" must be an object, {...}')
    return settings


def our_hooks(text: str) -> list[Hook]:
    """The hooks that memwiki installed, from whichever data folder."""
    return [hook for hook in _all_hooks(text) if is_hook_command(hook.command)]


def with_hooks(text: str, home: Home, agent: Agent) -> str:
    """Leave one hook on each of the agent's events, moving none: Codex trusts by position."""
    if jsonc.is_blank(text):
        end = jsonc.newline(text)
        text += (end if "/" in text else "") + "{}" + end  # a comment may lack its line end
    for key, value in agent.empty_hooks_file().items():
        if key not in read_settings(text):
            text = jsonc.append(text, (), value, key=key)
    while surplus := _surplus(our_hooks(text), agent):
        text = _remove(text, surplus)
    for event in agent.events:
        text = _with_hook(text, agent, event, hook_command(home, agent.name, event))
    return text


def without_hooks(text: str) -> str:
    while hooks := our_hooks(text):
        text = _remove(text, hooks[-1])
    return text


def _all_hooks(text: str) -> Iterator[Hook]:
    events = read_settings(text).get("hooks", {})
    for event in events:
        for index, entry in enumerate(items(events, event)):
            location = ("hooks", event, index)
            yield Hook(event, entry, entry, location)
            for place, handler in enumerate(items(entry, "hooks")):
                yield Hook(event, entry, handler, (*location, "hooks", place))


def _surplus(hooks: list[Hook], agent: Agent) -> Hook | None:
    """A hook that repeats another, or is on an event that we no longer use."""
    unserved = set(agent.events)
    for hook in hooks:
        if hook.event not in unserved:
            return hook
        unserved.remove(hook.event)
    return None


def _with_hook(text: str, agent: Agent, event: str, command: str) -> str:
    for hook in our_hooks(text):
        if hook.event == event:
            current = hook.command == command
            return text if current else jsonc.replace(text, (*hook.location, "command"), command)
    events, entry = read_settings(text).get("hooks"), agent.hook_entry(event, command)
    if events is None:
        return jsonc.append(text, (), {event: [entry]}, key="hooks")
    if event not in events:
        return jsonc.append(text, ("hooks",), [entry], key=event)
    if not isinstance(events[event], list):
        raise ValueError(f'"{event}" must be a list, [...]')
    return jsonc.append(text, ("hooks", event), entry)


def _remove(text: str, hook: Hook) -> str:
    shares_entry = len(items(hook.entry, "hooks")) > 1
    text = jsonc.remove(text, hook.location if shares_entry else hook.location[:3])
    for parent in (hook.location[:2], hook.location[:1]):
        if jsonc.source(text, parent) in ("[]", "{}"):
            text = jsonc.remove(text, parent)
    return text
