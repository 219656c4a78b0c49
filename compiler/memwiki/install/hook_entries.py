"""What makes an agent call our hooks."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memwiki.core.home import Home
from memwiki.install import jsonc
from memwiki.install.launcher import HOOK_LAUNCHER, hook_command, is_hook_command, launcher_path
from memwiki.install.part import Part, list_at, table_at
from memwiki_hooks.agents import Agent, items, string


def hook_parts(home: Home, agent: Agent) -> list[Part]:
    commands = {event: hook_command(home, agent.name, event) for event in agent.events}
    if files := agent.own_files(str(launcher_path(home)), commands):
        return [OwnFile(Path(path), text) for path, text in files.items()]
    return [JsonHooks(home, agent)] if agent.hooks_name else []


@dataclass(frozen=True)
class OwnFile:
    """A plugin or a script that is ours from its first byte to its last."""

    path: Path
    text: str

    def is_in(self, text: str) -> bool:
        return f"/bin/{HOOK_LAUNCHER}" in text

    def added_to(self, text: str) -> str:
        if text.strip() and not self.is_in(text):
            raise ValueError("memwiki did not write it")
        return self.text

    def removed_from(self, text: str) -> str:
        return ""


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


def our_hooks(text: str, agent: Agent) -> list[Hook]:
    """The hooks that memwiki installed, from whichever data folder."""
    return [hook for hook in _all_hooks(text, agent.hooks_key) if is_hook_command(hook.command)]


def _all_hooks(text: str, key: tuple[str, ...]) -> Iterator[Hook]:
    events = table_at(jsonc.loads(text), key)
    for event in events:
        for index, entry in enumerate(items(events, event)):
            location: jsonc.Location = (*key, event, index)
            yield Hook(event, entry, entry, location)
            for place, handler in enumerate(items(entry, "hooks")):
                yield Hook(event, entry, handler, (*location, "hooks", place))


@dataclass(frozen=True)
class JsonHooks:
    """A list of entries for each event, in a file that others write to as well."""

    home: Home
    agent: Agent

    @property
    def path(self) -> Path:
        return Path(self.agent.hooks_file())

    def is_in(self, text: str) -> bool:
        return bool(our_hooks(text, self.agent))

    def added_to(self, text: str) -> str:
        """Leave one hook on each of the agent's events, moving none: Codex trusts by position."""
        for key, value in self.agent.empty_hooks_file().items():
            if key not in table_at(jsonc.loads(text), ()):
                text = jsonc.put(text, (key,), value)
        while surplus := self._surplus(text):
            text = _remove(text, surplus)
        for event in self.agent.events:
            text = self._with_hook(text, event)
        return text

    def removed_from(self, text: str) -> str:
        while hooks := our_hooks(text, self.agent):
            text = _remove(text, hooks[-1])
        return text

    def _surplus(self, text: str) -> Hook | None:
        """A hook that repeats another, or is on an event that we no longer use."""
        unserved = set(self.agent.events)
        for hook in our_hooks(text, self.agent):
            if hook.event not in unserved:
                return hook
            unserved.remove(hook.event)
        return None

    def _with_hook(self, text: str, event: str) -> str:
        command = hook_command(self.home, self.agent.name, event)
        for hook in our_hooks(text, self.agent):
            if hook.event == event:
                location = (*hook.location, "command")
                return text if hook.command == command else jsonc.replace(text, location, command)
        key, entry = (*self.agent.hooks_key, event), self.agent.hook_entry(event, command)
        if list_at(jsonc.loads(text), key) is None:
            return jsonc.put(text, key, [entry])
        return jsonc.append(text, key, entry)


def _remove(text: str, hook: Hook) -> str:
    is_alone_in_entry = len(items(hook.entry, "hooks")) == 1
    return jsonc.drop(text, hook.location[:-2] if is_alone_in_entry else hook.location)
