"""What registers the MCP server in a client's settings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from memwiki.core.home import Home
from memwiki.install import jsonc, toml_text, yaml_text
from memwiki.install.launcher import MCP_LAUNCHER, launcher_path
from memwiki.install.part import Part, list_at, table_at
from memwiki_hooks.agents import Client

SERVER = "memwiki"


class _Syntax(Protocol):
    def loads(self, text: str) -> Any: ...
    def put(self, text: str, location: tuple[str, ...], value: object) -> str: ...
    def drop(self, text: str, location: tuple[str, ...]) -> str: ...


_SYNTAXES: dict[str, _Syntax] = {".toml": toml_text, ".yaml": yaml_text}


def mcp_parts(home: Home, client: Client) -> list[Part]:
    if not client.mcp_name:
        return []
    entry = client.mcp_entry(str(launcher_path(home, MCP_LAUNCHER)), ["--client", client.name])
    parts: list[Part] = [ServerEntry(Path(client.mcp_file()), client.mcp_key, entry)]
    if approval := client.mcp_approval():
        file, key, rule = approval
        parts.append(Approval(Path(file), key, rule))
    return parts


@dataclass(frozen=True)
class ServerEntry:
    path: Path
    key: tuple[str, ...]
    entry: dict[str, Any]

    def is_in(self, text: str) -> bool:
        return bool(_launchers(self._found(text)))

    def added_to(self, text: str) -> str:
        found = self._found(text)
        if found is None:
            return self._syntax.put(text, (*self.key, SERVER), self.entry)
        if not _launchers(found):
            raise ValueError(f'it has another server named "{SERVER}"')
        if _launchers(found) == _launchers(self.entry):
            return text
        # What the user has added to our entry, or changed in it, is theirs.
        moved = {key: value for key, value in self.entry.items() if _launchers({key: value})}
        return self._syntax.put(self.removed_from(text), (*self.key, SERVER), found | moved)

    def removed_from(self, text: str) -> str:
        text = self._syntax.drop(text, (*self.key, SERVER))
        if self._found(text) is not None:
            raise ValueError(f'the server "{SERVER}" is written in a way that we cannot edit')
        return text

    def _found(self, text: str) -> Any:
        return table_at(self._syntax.loads(text), self.key).get(SERVER)

    @property
    def _syntax(self) -> _Syntax:
        return _SYNTAXES.get(self.path.suffix, jsonc)


@dataclass(frozen=True)
class Approval:
    """A rule in a list of the tools that may run without a question."""

    path: Path
    key: tuple[str, ...]
    rule: str

    def is_in(self, text: str) -> bool:
        return self.rule in (list_at(jsonc.loads(text), self.key) or [])

    def added_to(self, text: str) -> str:
        rules = list_at(jsonc.loads(text), self.key)
        if rules is None:
            return jsonc.put(text, self.key, [self.rule])
        return text if self.rule in rules else jsonc.append(text, self.key, self.rule)

    def removed_from(self, text: str) -> str:
        rules = list_at(jsonc.loads(text), self.key) or []
        return jsonc.drop(text, (*self.key, rules.index(self.rule)))


def _launchers(entry: Any) -> list[str]:
    """The path of our launcher, under whichever key this client keeps a server's command."""
    values = entry.values() if isinstance(entry, dict) else ()
    words = (value[0] if isinstance(value, list) and value else value for value in values)
    return [word for word in words if isinstance(word, str) and Path(word).name == MCP_LAUNCHER]
