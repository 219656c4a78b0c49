"""Parsing `config.toml` so that a mistake costs only its own section, and never opens anything.

A hook imports this only when the file has changed.
"""

from __future__ import annotations

import re
import tomllib
from difflib import get_close_matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from memwiki_hooks.observation import Json

_GUARDS = ("transcripts", "exclude", "patterns", "personal")
_MENTIONS_A_GUARD = re.compile(rf"(?im)^[ \t\[]*(?:capture|redact|stores?|{'|'.join(_GUARDS)})\b")


def parse_config(source: str) -> Json:
    """The file as `values`, and its privacy settings as `guards`.

    For a file that is not TOML, `error` says why, `values` has the sections that are, `broken` has
    the text of the others, and `guards` is None if one of those may have held a privacy setting.
    """
    broken: list[str]
    try:
        sections, broken, error = [tomllib.loads(source)], [], ""
    except (tomllib.TOMLDecodeError, RecursionError) as fault:
        (sections, broken), error = _parse_each_section(source), str(fault)
    values: Json = {}
    for name, value in (entry for section in sections for entry in section.items()):
        is_repeated = isinstance(value, dict) and isinstance(values.get(name), dict)
        values[name] = values[name] | value if is_repeated else value
    is_unknown = any(map(_MENTIONS_A_GUARD.search, broken))
    guards = None if is_unknown else _strictest_reading(sections)
    return {"values": values, "guards": guards, "error": error, "broken": broken}


def _parse_each_section(source: str) -> tuple[list[Json], list[str]]:
    sections, broken = [], []
    for text in re.split(r"(?m)^(?=[ \t]*\[)", source):
        try:
            sections.append(tomllib.loads(text))
        except (tomllib.TOMLDecodeError, RecursionError):
            broken.append(text)
    return sections, broken


def _strictest_reading(sections: list[Json]) -> Json:
    """A privacy setting counts even if it is misspelt, misplaced or of the wrong type."""
    guards: Json = {"transcripts": True, "exclude": [], "patterns": [], "personal": False}
    stores = {}
    for section, key, value in _entries(sections):
        meant = next(iter(get_close_matches(key.lower(), _GUARDS, 1, 0.72)), "")
        if get_close_matches(section.lower(), ["stores"], 1, 0.8):
            if isinstance(value, str) and value.startswith(("/", "~")):
                stores[key] = value
            else:
                guards["exclude"].append(key)
        elif (key, value) == ("capture", False):  # as a marker says it
            guards["exclude"].append("**")
        elif meant == "transcripts":
            guards[meant] &= value is True
        elif meant == "personal":
            guards[meant] |= value is not False
        elif meant:
            guards[meant] += filter(None, map(str, value if isinstance(value, list) else [value]))
    return {**guards, "stores": stores}


def _entries(sections: list[Json]) -> Iterator[tuple[str, str, Any]]:
    for name, value in (entry for section in sections for entry in section.items()):
        for table in value if isinstance(value, list) and value else [value]:
            if isinstance(table, dict):
                yield from ((name, key, inner) for key, inner in table.items())
            else:
                yield "", name, table
