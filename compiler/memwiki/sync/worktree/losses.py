"""What sync has deleted or overwritten lately, and putting it back.

Only ids are noted here. The texts are the replica's, so a purge takes them out of reach.
"""

import time
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from memwiki.core.errors import MemwikiError
from memwiki.core.home import Home
from memwiki.sync.merge.contents import merge
from memwiki.sync.protocol.format import Version, hash_of, random_id
from memwiki.sync.protocol.mirror import Mirror
from memwiki.sync.protocol.replica import Replica
from memwiki.sync.report import SyncReport

KEPT_DAYS = 30
LARGEST = 0  # in place of an event's number


class Cause(StrEnum):
    PULL = "pulled"
    CONFIRMED = "confirmed here"
    BY_HAND = "deleted here"


class Event(NamedTuple):
    number: int
    at: float
    cause: str
    deleted: int
    overwritten: int


class Losses:
    def __init__(self, home: Home, replica: Replica) -> None:
        self._replica, self._mirror = replica, Mirror(home, replica)

    def note(self, cause: Cause, lost: Iterable[tuple[str, str | None]], number: int = 0) -> int:
        """Take versions, each with the one that replaces it if any. Returns the event's number."""
        replica = self._replica
        if not (rows := list(lost)):
            return number
        if not number:
            replica.remember("last_loss", number := replica.recall("last_loss", 0) + 1)
        replica.sql.executemany(
            "REPLACE INTO losses VALUES (?, ?, ?, ?, ?)",
            [(*row, number, time.time(), cause) for row in rows],
        )
        return number

    def events(self) -> list[Event]:
        """Newest first. What is back already does not count."""
        query = """
            SELECT event, max(at), cause, sum(successor IS NULL), count(successor)
            FROM losses JOIN versions AS lost ON lost.id = version
            WHERE NOT EXISTS (
                SELECT 1 FROM versions WHERE path = lost.path AND retired_at IS NULL
                AND (successor IS NULL OR content = lost.content))
            GROUP BY event ORDER BY event DESC
        """
        return [Event(*row) for row in self._replica.sql.execute(query)]

    def instalments(self, seconds: float) -> list[Version]:
        """What was deleted here by hand until now, with no longer pause than this."""
        found, later = [], time.time()
        query = "SELECT version, at FROM losses WHERE cause = ? ORDER BY event DESC"
        for version, at in self._replica.sql.execute(query, [Cause.BY_HAND]).fetchall():
            if abs(later - at) > seconds:
                break
            found += self._replica.select("id = ?", version)
            later = at
        return [version for version in found if not self._replica.live(version.path)]

    def undo(self, number: int, report: SyncReport) -> None:
        """Make the lost texts live again. The checkout then writes them."""
        events = [event for event in self.events() if number in (LARGEST, event.number)]
        if not events:
            raise MemwikiError(
                f"There is {f'no number {number}' if number else 'nothing'} to undo. "
                "See `memwiki sync --losses`, and `memwiki restore-page` for older ones."
            )
        number = max(events, key=lambda event: event.deleted + event.overwritten).number
        with self._replica.atomically():
            for lost, content in self._undone(number, report):
                self._replica.add_pending([self.revive(lost, content).path])
                report.restored.append(lost.path)
            self._replica.sql.execute("DELETE FROM losses WHERE event = ?", [number])

    def revive(self, lost: Version, content: bytes) -> Version:
        """A new version in place of the live ones, because a retired id stays retired."""
        parents = tuple(version.id for version in self._replica.live(lost.path))
        version = lost._replace(
            id=random_id(), content=hash_of(content), parents=parents, is_merge=False
        )
        self._replica.add(version, content)
        self._replica.sql.execute("DELETE FROM losses WHERE version = ?", [lost.id])
        self._mirror.owe([lost.path])
        return version

    def expire(self) -> None:
        self._replica.sql.execute(
            "DELETE FROM losses WHERE at < ? OR version NOT IN (SELECT id FROM versions)",
            [time.time() - KEPT_DAYS * 86400],
        )

    def _undone(self, number: int, report: SyncReport) -> Iterator[tuple[Version, bytes]]:
        """Each lost version, with what its file should hold now. Later changes stay."""
        replica = self._replica
        query = """
            SELECT version, content FROM losses LEFT JOIN versions ON id = successor WHERE event = ?
        """
        for version, replacement in replica.sql.execute(query, [number]).fetchall():
            for lost in replica.select("id = ?", version):
                old, live = replica.content(lost.content), replica.live(lost.path)
                now = replica.content(min(live).content) if live else old
                merged = merge(lost.path, replica.find_content(replacement or ""), old, now)
                if merged.clashed:
                    report.skip(lost.path, "it has changed again. Use `memwiki restore-page`")
                elif not live or merged.content != now:
                    yield lost, merged.content
