"""This machine's copy of the shared history.

The history is two sets that only grow, versions and retired ids, so records can be taken in any
order and any number of times. Losing this file loses no text: the wiki and the bucket have it all.
"""

import json
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from typing import Any, Self

from memwiki.core.database import database, transaction
from memwiki.core.errors import MemwikiError
from memwiki.core.home import Home
from memwiki.sync.protocol.format import Record, Version, hash_of

_FILE = "sync.sqlite"
_SCHEMA = """
CREATE TABLE meta (key PRIMARY KEY, value);
CREATE TABLE contents (hash PRIMARY KEY, size, deflated);
CREATE TABLE versions (
    id PRIMARY KEY, path, content, parents, purges, is_merge,
    is_sent,    -- the bucket has it, or has retired it
    is_news,    -- it came after its path was last brought up to date on disk
    retired_at
);
CREATE INDEX versions_by_path ON versions (path);
CREATE INDEX unsent_versions ON versions (id) WHERE NOT is_sent;
CREATE TABLE retired (id PRIMARY KEY, is_sent) WITHOUT ROWID;
CREATE INDEX unsent_retired ON retired (id) WHERE NOT is_sent;
-- Paths whose versions changed, and whose file may be behind.
CREATE TABLE pending (path PRIMARY KEY) WITHOUT ROWID;
-- What each file held when we last read or wrote it.
CREATE TABLE files (path PRIMARY KEY, version, content, stamp) WITHOUT ROWID;
-- Records that we have taken in. A new machine would need the active ones.
CREATE TABLE records (name UNIQUE, packs, is_active);
CREATE TABLE mirror (path PRIMARY KEY, scope, state) WITHOUT ROWID
"""
# A file with another schema is discarded, and its unsynced deletions with it. So add columns here.
_ADDED_TO_VERSIONS = {"modified": "DEFAULT 0"}
# Versions that sync deleted or overwrote, each with the one that took its place, if any.
_ADDED_TABLE = (
    "CREATE TABLE IF NOT EXISTS losses (version PRIMARY KEY, successor, event, at, cause)"
)


class Replica:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self.sql = connection
        self.sql.execute(_ADDED_TABLE)
        present = self.column("SELECT name FROM pragma_table_info('versions')")
        for name in _ADDED_TO_VERSIONS.keys() - present:
            self.sql.execute(f"ALTER TABLE versions ADD {name} {_ADDED_TO_VERSIONS[name]}")

    @classmethod
    @contextmanager
    def open(cls, home: Home) -> Iterator[Self]:
        with database(home.state / _FILE, _SCHEMA) as connection:
            yield cls(connection)

    @classmethod
    @contextmanager
    def scratch_copy(cls, home: Home) -> Iterator[Self]:
        """One whose changes are thrown away."""
        with closing(sqlite3.connect("", isolation_level=None)) as copy:
            if (home.state / _FILE).exists():
                with cls.open(home) as original:
                    original.sql.backup(copy)
            else:
                copy.executescript(_SCHEMA)
            yield cls(copy)

    def atomically(self) -> AbstractContextManager[None]:
        return transaction(self.sql)

    def column(self, query: str, *values: object) -> list[Any]:
        return [value for (value,) in self.sql.execute(query, values)]

    def recall(self, key: str, default: Any = None) -> Any:
        found = self.column("SELECT value FROM meta WHERE key = ?", key)
        return json.loads(found[0]) if found else default

    def remember(self, key: str, value: object) -> None:
        if self.recall(key) != value:
            self.sql.execute("REPLACE INTO meta VALUES (?, ?)", (key, json.dumps(value)))

    # Contents

    def keep(self, content: bytes) -> None:
        if self.size_of(digest := hash_of(content)) is None:
            row = digest, len(content), zlib.compress(content, 1)
            self.sql.execute("INSERT INTO contents VALUES (?, ?, ?)", row)

    def find_content(self, digest: str) -> bytes | None:
        found = self.column("SELECT deflated FROM contents WHERE hash = ?", digest)
        return zlib.decompress(found[0]) if found else None

    def content(self, digest: str) -> bytes:
        """Of a live version, which always has it."""
        with suppress(zlib.error):
            if (found := self.find_content(digest)) is not None:
                return found
        raise MemwikiError(
            f"state/{_FILE} in the data folder is damaged. Delete it and sync again."
        )

    def size_of(self, digest: str) -> int | None:
        return next(iter(self.column("SELECT size FROM contents WHERE hash = ?", digest)), None)

    def live_bytes(self) -> int:
        query = "SELECT total(size) FROM versions JOIN contents ON hash = content"
        return int(self.column(f"{query} WHERE retired_at IS NULL")[0])

    # Versions

    def select(self, where: str, *values: object) -> list[Version]:
        query = f"SELECT {', '.join(Version._fields)} FROM versions WHERE {where}"
        return [
            Version(name, path, content, tuple(parents.split()), _names(purges), bool(merge), at)
            for name, path, content, parents, purges, merge, at in self.sql.execute(query, values)
        ]

    def history(self, path: str) -> dict[str, Version]:
        return {version.id: version for version in self.select("path = ?", path)}

    def live(self, path: str) -> list[Version]:
        return self.select("path = ? AND retired_at IS NULL", path)

    def all_live(self) -> list[Version]:
        return self.select("retired_at IS NULL ORDER BY path")

    def is_retired(self, version_id: str) -> bool:
        return bool(self.column("SELECT 1 FROM retired WHERE id = ?", version_id))

    def add(self, version: Version, content: bytes) -> None:
        """A version made on this machine."""
        self.keep(content)
        self._insert(version, is_sent=False)
        self.retire(version.parents)

    def add_retired(self, version: Version, content: bytes) -> None:
        """A version of which the bucket has kept only the id."""
        self.keep(content)
        self._insert(version, is_sent=True)

    def retire(self, ids: Iterable[str], *, is_sent: bool = False) -> None:
        rows = [{"id": each, "is_sent": is_sent, "now": time.time()} for each in ids]
        self.sql.executemany("INSERT OR IGNORE INTO retired VALUES (:id, :is_sent)", rows)
        self.sql.executemany(
            "UPDATE versions SET retired_at = :now WHERE id = :id AND retired_at IS NULL", rows
        )

    def take_in(self, record: Record) -> None:
        """Join what another machine wrote."""
        retired = set(record.retired)
        for version in record.versions:
            # A snapshot leaves out the steps between, but holds one version of each path: so that
            # follows whichever of ours it retires. Merges need this to find their base.
            ours = self.history(version.path) if record.is_snapshot else {}
            parents = (*version.parents, *sorted(retired.intersection(ours)))
            if self._insert(version._replace(parents=parents), is_sent=True):
                self.add_pending([version.path])
        self.sql.executemany(
            "INSERT OR IGNORE INTO pending"
            " SELECT path FROM versions WHERE id = ? AND retired_at IS NULL",
            zip(retired),
        )
        self.retire(retired, is_sent=True)
        self.mark_sent(record)

    def _insert(self, version: Version, *, is_sent: bool) -> bool:
        texts = {"parents": " ".join(version.parents), "purges": "/".join(version.purges)}
        retired_at = time.time() if self.is_retired(version.id) else None
        state = {"is_sent": is_sent, "is_news": True, "retired_at": retired_at}
        row = version._asdict() | texts | state
        query = f"INSERT OR IGNORE INTO versions ({', '.join(row)}) VALUES (:{', :'.join(row)})"
        return bool(self.sql.execute(query, row).rowcount)

    # What the bucket lacks

    def unsent(self) -> Record:
        retired = self.column("SELECT id FROM retired WHERE NOT is_sent")
        return Record(versions=self.select("NOT is_sent"), retired=retired)

    def paths_in(self, record: Record) -> list[str]:
        ids = [*(version.id for version in record.versions), *record.retired]
        query = "SELECT DISTINCT path FROM versions WHERE id IN (SELECT value FROM json_each(?))"
        return self.column(query, json.dumps(ids))

    def everything(self) -> Record:
        versions = [it._replace(parents=(), is_merge=False) for it in self.all_live()]
        return Record((), versions, self.column("SELECT id FROM retired"), is_snapshot=True)

    def mark_sent(self, record: Record) -> None:
        ids = [*(version.id for version in record.versions), *record.retired]
        update = "UPDATE {} SET is_sent = 1 WHERE id = ? AND NOT is_sent"
        self.sql.executemany(update.format("versions"), zip(ids))
        self.sql.executemany(update.format("retired"), zip(record.retired))

    def mark_all_unsent(self) -> None:
        self.sql.execute("UPDATE versions SET is_sent = 0")
        self.sql.execute("UPDATE retired SET is_sent = 0")

    # What the disk lacks

    def pending(self) -> list[str]:
        return self.column("SELECT path FROM pending ORDER BY path")

    def add_pending(self, paths: Iterable[str]) -> None:
        self.sql.executemany("INSERT OR IGNORE INTO pending VALUES (?)", zip(paths))

    def mark_checked_out(self, paths: list[str]) -> None:
        """These files now hold their live version."""
        self.sql.executemany("DELETE FROM pending WHERE path = ?", zip(paths))
        self.sql.executemany(
            "UPDATE versions SET is_news = 0 WHERE path = ? AND is_news", zip(paths)
        )

    # Forgetting

    def erase(self, versions: list[Version]) -> None:
        """Keep nothing of these but their ids, so that they cannot return."""
        ids = [version.id for version in versions]
        self.retire(ids)
        self.sql.executemany("DELETE FROM versions WHERE id = ?", zip(ids))
        self.sql.executemany(
            "DELETE FROM files WHERE path = ? AND version = ?", [(v.path, v.id) for v in versions]
        )
        self._drop_unused_contents()

    def prune(self, retired_before: float) -> None:
        """Drop versions that are too old to be the base of a merge, unless an undo needs them."""
        self.sql.execute(
            "DELETE FROM versions WHERE retired_at < ? AND is_sent AND path NOT IN pending"
            " AND id NOT IN (SELECT version FROM losses)"
            " AND id NOT IN (SELECT successor FROM losses WHERE successor NOT NULL)",
            [retired_before],
        )
        self._drop_unused_contents()

    def _drop_unused_contents(self) -> None:
        self.sql.execute("DELETE FROM contents WHERE hash NOT IN (SELECT content FROM versions)")


def _names(joined: str) -> tuple[str, ...]:
    return tuple(filter(None, joined.split("/")))
