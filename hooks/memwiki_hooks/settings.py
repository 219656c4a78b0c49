"""Reading `config.toml` and markers without paying for a TOML parser on every call."""

from __future__ import annotations

import json
import os

from memwiki_hooks import files, health
from memwiki_hooks.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memwiki_hooks.observation import Json

LARGEST_FILE = 200_000


class UnreadableSettings(Exception):
    def __init__(self, path: str, cause: object, last_good: Json | None = None) -> None:
        super().__init__(f"{path} is not valid: {cause}")
        self.last_good = last_good or {}


class Settings:
    """The TOML files of one data folder, each parsed once per change."""

    def __init__(self, home: str, *, may_write: bool = True) -> None:
        self.home = home
        self._may_write = may_write
        self.fault: UnreadableSettings | None = None
        try:
            self._config = self.read(os.path.join(home, "config.toml")) or {}
        except UnreadableSettings as fault:
            # A typing mistake must neither stop capture nor switch off the user's patterns.
            self.fault, self._config = fault, fault.last_good
        if may_write and self.fault:
            health.report(home, "settings", str(self.fault))
        elif may_write:
            health.clear(home, "settings")

    def value(self, section: str, key: str) -> Any:
        table = self._config.get(section)
        return table.get(key) if isinstance(table, dict) else None

    def strings(self, section: str, key: str) -> list[str]:
        return strings(self.value(section, key))

    @property
    def has_remote(self) -> bool:
        return bool(os.environ.get("MEMWIKI_REMOTE", self.value("sync", "remote")))

    def read(self, path: str) -> Json | None:
        content = files.read_regular(path, LARGEST_FILE)
        if content is None:
            return None
        source = decode(content)
        cache = os.path.join(self.home, "cache", "toml", files.tag(path) + ".json")
        cached = files.read_json(cache)
        if not (isinstance(cached, dict) and isinstance(cached.get("parsed"), dict)):
            cached = {}
        elif cached.get("source") == source:
            return dict(cached["parsed"])

        import tomllib

        try:
            parsed: Json = json.loads(json.dumps(tomllib.loads(source), default=str))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise UnreadableSettings(path, error, cached.get("parsed")) from None
        if self._may_write:
            try:  # noqa: SIM105
                files.write_json(cache, {"source": source, "parsed": parsed})
            except OSError:
                pass
        return parsed


def strings(value: object) -> list[str]:
    """A list of strings, also from someone who left out the brackets around a single one."""
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and item]


def switched_on(variable: str, *, default: bool) -> bool:
    value = os.environ.get(variable, "").strip().lower()
    return value not in ("0", "false", "no", "off") if value else default
