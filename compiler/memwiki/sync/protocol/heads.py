"""The bucket's heads, which name its newest records."""

from typing import NamedTuple, Self

from memwiki.sync.protocol.format import BROKEN, HEADS, NAME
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
