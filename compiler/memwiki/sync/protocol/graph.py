"""What this machine knows of the bucket's records."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

from memwiki.sync.protocol.format import BROKEN, HEADS, NAME, PACKS, RECORDS, Record
from memwiki.sync.protocol.replica import Replica
from memwiki.sync.stores.store import Store


class Heads(NamedTuple):
    written: dict[str, float]  # when each head was
    reported: frozenset[str]  # heads that some machine found broken

    @classmethod
    def poll(cls, store: Store) -> Self:
        times = {entry.name: entry.modified for entry in store.list(HEADS)}
        reported = (name.removesuffix(BROKEN) for name in times if name.endswith(BROKEN))
        written = {name: time for name, time in times.items() if NAME.fullmatch(name)}
        return cls(written, frozenset(filter(NAME.fullmatch, reported)))


class Graph:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    @property
    def tips(self) -> set[str]:
        """The records that no other follows. The bucket must keep a head for each."""
        return set(self._replica.recall("tips", []))

    def knows(self, name: str) -> bool:
        return bool(self._replica.column("SELECT 1 FROM records WHERE name = ?", name))

    def active(self) -> list[str]:
        """The records that no snapshot repeats, oldest first."""
        return self._replica.column("SELECT name FROM records WHERE is_active ORDER BY rowid")

    def needed_keys(self) -> set[str]:
        rows = self._replica.sql.execute("SELECT name, packs FROM records WHERE is_active")
        return {
            key
            for name, packs in rows
            for key in (f"{RECORDS}/{name}", *(f"{PACKS}/{pack}" for pack in packs.split()))
        }

    def extend(self, records: Mapping[str, Record]) -> None:
        rows = [(name, " ".join(record.packs)) for name, record in records.items()]
        self._replica.sql.executemany("REPLACE INTO records VALUES (?, ?, 1)", rows)
        self.acknowledge(repeated_by_snapshots(records))
        followed = {parent for record in records.values() for parent in record.parents}
        self._replica.remember("tips", sorted((self.tips | records.keys()) - followed))

    def acknowledge(self, names: Iterable[str]) -> None:
        """We have all that these records say, and nobody needs them."""
        self._replica.sql.executemany("REPLACE INTO records VALUES (?, '', 0)", zip(names))

    def clear(self) -> None:
        self._replica.sql.execute("DELETE FROM records")
        self._replica.remember("tips", [])


def repeated_by_snapshots(records: Mapping[str, Record]) -> set[str]:
    return {name for record in records.values() if record.is_snapshot for name in record.parents}
