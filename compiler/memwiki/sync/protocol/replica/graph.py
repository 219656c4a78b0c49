"""What this machine knows of the bucket's records."""

from collections.abc import Iterable, Mapping

from memwiki.sync.protocol.format import PACKS, RECORDS, Record
from memwiki.sync.protocol.replica.schema import Meta, Table


class Graph(Table):
    @property
    def tips(self) -> set[str]:
        """The records that no other follows. The bucket must keep a head for each."""
        return set(Meta(self._sql).recall("tips", []))

    def knows(self, name: str) -> bool:
        return bool(self._column("SELECT 1 FROM records WHERE name = ?", name))

    def active(self) -> list[str]:
        """The records that no snapshot repeats, oldest first."""
        return self._column("SELECT name FROM records WHERE is_active ORDER BY rowid")

    def needed_keys(self) -> set[str]:
        rows = self._sql.execute("SELECT name, packs FROM records WHERE is_active")
        return {
            key
            for name, packs in rows
            for key in (f"{RECORDS}/{name}", *(f"{PACKS}/{pack}" for pack in packs.split()))
        }

    def extend(self, records: Mapping[str, Record]) -> None:
        rows = [(name, " ".join(record.packs)) for name, record in records.items()]
        self._sql.executemany("REPLACE INTO records VALUES (?, ?, 1)", rows)
        self.acknowledge(repeated_by_snapshots(records))
        followed = {parent for record in records.values() for parent in record.parents}
        Meta(self._sql).remember("tips", sorted((self.tips | records.keys()) - followed))

    def acknowledge(self, names: Iterable[str]) -> None:
        """Note records that need not be read: we have all that they say."""
        self._sql.executemany("REPLACE INTO records VALUES (?, '', 0)", zip(names))

    def clear(self) -> None:
        self._sql.execute("DELETE FROM records")
        Meta(self._sql).remember("tips", [])


def repeated_by_snapshots(records: Mapping[str, Record]) -> set[str]:
    return {name for record in records.values() if record.is_snapshot for name in record.parents}
