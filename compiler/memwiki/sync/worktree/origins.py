"""A second note of which version each file came from, for when the replica is lost.

It lies in the wiki, so that a backup of the wiki has the note that fits its files. The first line
is the wiki's mark; the others, only ever appended, hold hashes and ids.
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from memwiki.core.files import write_atomically
from memwiki.wiki.deletions import tag_of

FILE = ".sync-origins"
_HASH_DIGITS = 16
_LINE = re.compile(r"(?m)^([0-9a-f]{16}) (?:([0-9a-f]{20}) ([0-9a-f]{16})|deleted)$")

# A path, with its version's id and its content's hash, or with None twice once it is deleted.
Row = tuple[str, str | None, str | None]


class Origin(NamedTuple):
    version: str
    content: str  # the start of a hash


class Origins:
    def __init__(self, wiki: Path) -> None:
        self._file = wiki / FILE

    def is_for(self, mark: str) -> bool:
        """If not, files may have changed without it, under a release that did not keep it."""
        try:
            with self._file.open("rb") as file:
                return file.readline(100) == f"{mark}\n".encode()
        except FileNotFoundError:
            return False

    def set_mark(self, mark: str) -> None:
        """All marks are equally long."""
        with self._file.open("r+b") as file:
            file.write(mark.encode())

    def rewrite(self, mark: str, rows: Iterable[Row]) -> None:
        write_atomically(self._file, f"{mark}\n{_lines(rows)}", durable=False)

    def append(self, rows: Iterable[Row]) -> None:
        if lines := _lines(rows):
            with self._file.open("ab") as file:
                file.write(lines.encode())

    def load(self) -> dict[str, list[Origin]]:
        """By the path's tag: the versions that the file has held, oldest first."""
        found: dict[str, list[Origin]] = {}
        for tag, version, content in _LINE.findall(self._file.read_text("latin-1")):
            if version:
                found.setdefault(tag, []).append(Origin(version, content))
            else:
                found[tag] = []
        return found


def _lines(rows: Iterable[Row]) -> str:
    return "".join(
        f"{tag_of(path)} {f'{version} {content[:_HASH_DIGITS]}' if content else 'deleted'}\n"
        for path, version, content in rows
    )
