"""Adding tables to TOML and taking them out, leaving every other byte as it is.

Every function raises `ValueError` for text that it cannot read or edit.
"""

import re
import tomllib
from collections.abc import Callable
from typing import Any

import tomlkit

from memwiki.install.jsonc import newline

# tomlkit only writes the new table, because editing its document changes other bytes: it refuses a
# byte order mark, adds LF lines to a CRLF file, cannot take back the line end that it gives a last
# line, and deletes the comment above the next table along with ours.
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
    mark, end = "\ufeff" if text.startswith("\ufeff") else "", newline(text)
    kept, *sections = _HEADER.split(text.removeprefix(mark))
    for number, section in enumerate(sections, 1):
        # What looks like a header may lie within a string or an array.
        if not (_is_whole(section) and is_unwanted(loads(section)) and _is_whole(kept)):
            kept += section
            continue
        if number == len(sections) or kept.endswith(end * 2):
            kept = kept.removesuffix(end)  # the one that `put` added
        if remarks := _TRAILING_REMARKS.search(section):  # they belong to what follows
            kept += remarks[0]
    return mark + kept


def _is_whole(text: str) -> bool:
    try:
        loads(text)
    except ValueError:
        return False
    return True
