"""What each file of the wiki held when sync last read or wrote it."""

from collections.abc import Iterable
from typing import NamedTuple

from memwiki.sync.protocol.replica.schema import Table


class Seen(NamedTuple):
    version: str | None = None  # derived files have none
    content: str | None = None  # a hash
    stamp: int | None = None


class Files(Table):
    def all(self) -> dict[str, Seen]:
        return {path: Seen(*row) for path, *row in self._sql.execute("SELECT * FROM files")}

    def derived(self) -> list[str]:
        return self._column("SELECT path FROM files WHERE version IS NULL")

    def get(self, path: str) -> Seen:
        """Empty for a file that is not known."""
        query = "SELECT version, content, stamp FROM files WHERE path = ?"
        return Seen(*self._sql.execute(query, [path]).fetchone() or ())

    def note(self, path: str, seen: Seen) -> None:
        self._sql.execute("REPLACE INTO files VALUES (?, ?, ?, ?)", (path, *seen))

    def forget(self, paths: Iterable[str]) -> None:
        self._sql.executemany("DELETE FROM files WHERE path = ?", zip(paths))
