"""What each file of the wiki held when sync last read or wrote it."""

from collections.abc import Sequence
from typing import NamedTuple

from memwiki.core.files import write_atomically
from memwiki.core.home import Home
from memwiki.sync.format import random_id
from memwiki.sync.replica import Replica
from memwiki_hooks.files import read_regular

MARK = ".sync-mark"


class Seen(NamedTuple):
    """A file as we last read or wrote it. Derived files have no version."""

    version: str | None = None
    content: str | None = None
    stamp: int | None = None


class Files:
    """Which version each file in the wiki came from."""

    def __init__(self, home: Home, replica: Replica) -> None:
        self._mark_file, self._replica = home.wiki / MARK, replica

    def all(self) -> dict[str, Seen]:
        return {path: Seen(*row) for path, *row in self._replica.sql.execute("SELECT * FROM files")}

    def get(self, path: str) -> Seen:
        query = "SELECT version, content, stamp FROM files WHERE path = ?"
        return Seen(*self._replica.sql.execute(query, [path]).fetchone() or ())

    def note(self, path: str, seen: Seen) -> None:
        self._replica.sql.execute("REPLACE INTO files VALUES (?, ?, ?, ?)", (path, *seen))

    def forget(self, paths: Sequence[str]) -> None:
        self._replica.sql.executemany("DELETE FROM files WHERE path = ?", zip(paths))

    def renew_mark(self) -> None:
        """Call before a file's version changes, so that an older copy of the wiki is known."""
        mark = random_id()
        self._replica.remember("marks", [*self._replica.recall("marks", []), mark])
        write_atomically(self._mark_file, mark)
        self._replica.remember("marks", [mark])

    def recognise_wiki(self) -> None:
        """In a wiki that was replaced or restored, no difference is an edit or a deletion."""
        mark = (read_regular(str(self._mark_file), 100) or b"").decode(errors="replace")
        if mark not in self._replica.recall("marks", [mark]):
            self.start_afresh()
            self._replica.remember("marks", [mark])

    def start_afresh(self) -> None:
        with self._replica.atomically():
            self._replica.sql.execute("DELETE FROM files")
            self._replica.sql.execute("UPDATE versions SET is_news = 1")
            self._replica.add_pending(self._replica.column("SELECT path FROM versions"))
