"""The versions that sync has deleted or overwritten lately, grouped into numbered events.

Only ids are noted here. The texts are kept with the versions, so a purge takes them out of reach.
"""

import time
from enum import StrEnum
from typing import NamedTuple

from memwiki.sync.protocol.replica.schema import Meta, Table

KEPT_DAYS = 30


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


class LossLog(Table):
    def note(self, cause: Cause, lost: list[tuple[str, str | None]], number: int = 0) -> int:
        """Add lost ids and their successors to an event, or a new one. Return its number."""
        if lost and not number:
            meta = Meta(self._sql)
            number = meta.recall("last_loss", 0) + 1
            meta.remember("last_loss", number)
        rows = [(version, successor, number, time.time(), cause) for version, successor in lost]
        self._sql.executemany("REPLACE INTO losses VALUES (?, ?, ?, ?, ?)", rows)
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
        return [Event(*row) for row in self._sql.execute(query)]

    def deleted_by_hand(self) -> list[tuple[str, float]]:
        """Each version's id and when it was deleted, newest first."""
        query = "SELECT version, at FROM losses WHERE cause = ? ORDER BY event DESC"
        return self._sql.execute(query, [Cause.BY_HAND]).fetchall()

    def of_event(self, number: int) -> list[tuple[str, str | None]]:
        """Each lost version's id, with the hash of the content that replaced it, if any."""
        query = """
            SELECT version, content FROM losses LEFT JOIN versions ON id = successor WHERE event = ?
        """
        return self._sql.execute(query, [number]).fetchall()

    def forget_event(self, number: int) -> None:
        self._sql.execute("DELETE FROM losses WHERE event = ?", [number])

    def forget_version(self, version_id: str) -> None:
        self._sql.execute("DELETE FROM losses WHERE version = ?", [version_id])

    def expire(self) -> None:
        self._sql.execute(
            "DELETE FROM losses WHERE at < ? OR version NOT IN (SELECT id FROM versions)",
            [time.time() - KEPT_DAYS * 86400],
        )
