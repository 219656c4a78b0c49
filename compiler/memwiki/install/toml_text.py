"""Adding tables to TOML and taking them out, leaving every other byte as it is.

Every function raises `ValueError` for text that it cannot read or edit.
"""

import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import tomlkit

from memwiki.install.jsonc import newline

_HEADER = re.compile(r"(?m)^(?=[ \t]*\[\[?[^\[\]\n]+\]\]?[ \t]*(?:#.*)?\r?$)")
_TRAILING_REMARKS = re.compile(r"(?m)(?:^[ \t]*(?:#.*)?\r?(?:\n|\Z))*\Z")


def loads(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def put(text: str, location: tuple[str, ...], value: object) -> str:
    """Add a table at the end. A list of tables continues an array of them."""
    for key in reversed(location):
        value = {key: value}
    assert isinstance(value, dict)
    addition = ("\n" if text else "") + tomlkit.dumps(value)
    edited = text + addition.replace("\n", newline(text))
    try:
        loads(edited)
    except ValueError:
        raise ValueError(f"{location[0]} is written inline, not as tables") from None
    return edited


def drop(text: str, location: tuple[str, ...]) -> str:
    """Take out a table and those below it."""

    def is_below(section: Any) -> bool:
        for key in location:
            section = section.get(key) if isinstance(section, dict) else None
        return section is not None

    return without_sections(text, is_below)


def without_sections(text: str, is_unwanted: Callable[[dict[str, Any]], bool]) -> str:
    """`is_unwanted` gets each header with its keys, read as a document of their own."""
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    kept, *sections = _HEADER.split(text.removeprefix(mark))
    for section in sections:
        with suppress(ValueError):  # what looked like a header lay within a string or an array
            if is_unwanted(loads(section)):
                loads(kept)
                remarks = _TRAILING_REMARKS.search(section)  # they belong to what follows
                following = remarks[0] if remarks else ""
                is_last = section is sections[-1]
                if is_last or kept.endswith(newline(text) * 2):
                    kept = kept.removesuffix(newline(text))
                kept += following
                continue
        kept += section
    return mark + kept
