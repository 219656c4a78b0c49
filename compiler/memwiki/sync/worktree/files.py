"""What each file of the wiki held when sync last read or wrote it."""

from collections.abc import Sequence
from typing import NamedTuple

from memwiki.core.files import write_atomically
from memwiki.core.home import Home
from memwiki.sync.protocol.format import random_id
from memwiki.sync.protocol.replica import Replica
from memwiki.sync.worktree.origins import Origin, Origins, Row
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
        self.origins = Origins(home.wiki)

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
        mark, has_origins = random_id(), self._has_origins()
        self._replica.remember("marks", [*self._replica.recall("marks", []), mark])
        write_atomically(self._mark_file, mark)
        if has_origins:
            self.origins.set_mark(mark)
        else:
            self.origins.rewrite(mark, self._rows())
        self._replica.remember("marks", [mark])

    def recognise_wiki(self) -> None:
        """In a wiki that was replaced or restored, no difference is an edit or a deletion."""
        replica, mark = self._replica, self._mark()
        if mark not in replica.recall("marks", []):
            with replica.atomically():
                replica.sql.execute("DELETE FROM files")
                replica.sql.execute("UPDATE versions SET is_news = 1")
                replica.add_pending(replica.column("SELECT path FROM versions"))
                replica.remember("held", [])
                replica.remember("is_unacquainted", True)
                replica.remember("marks", [mark])

    def earlier_origins(self) -> dict[str, list[Origin]]:
        """What the wiki itself tells of its files, until the replica has got to know them."""
        is_wanted = self._replica.recall("is_unacquainted") and self._has_origins()
        return self.origins.load() if is_wanted else {}

    def keep_origins(self, *, compact: bool = False) -> None:
        """Start the note if there is none. Compact it only once the bucket has every version."""
        if self._mark() and (compact or not self._has_origins()):
            self.origins.rewrite(self._mark(), self._rows())

    def _has_origins(self) -> bool:
        return bool(self._mark()) and self.origins.is_for(self._mark())

    def _rows(self) -> list[Row]:
        query = "SELECT path, version, content FROM files WHERE version NOT NULL"
        return self._replica.sql.execute(query).fetchall()

    def _mark(self) -> str:
        return (read_regular(str(self._mark_file), 100) or b"").decode(errors="replace")
