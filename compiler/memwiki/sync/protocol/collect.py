"""Deleting the records and packs that no machine needs any more."""

from memwiki.sync.protocol.format import NAME, PACKS, RECORDS, epoch_of
from memwiki.sync.protocol.heads import Heads
from memwiki.sync.protocol.replica import Replica
from memwiki.sync.stores.store import Store, delete_all

GRACE_SECONDS = 7 * 24 * 3600


def collect(store: Store, replica: Replica, epoch: int) -> bool:
    """Delete them. Return False if that must wait for a pull or a snapshot."""
    graph = replica.graph
    objects = {
        f"{folder}/{entry.name}": entry
        for folder in (RECORDS, PACKS)
        for entry in store.list(folder)
        if NAME.fullmatch(entry.name)
    }
    # A writer whose head comes after this look sees ours when it looks again, and mends the rest.
    heads = Heads.poll(store).written
    if not all(map(graph.knows, heads)) or not graph.tips <= heads.keys():
        return False
    needed = graph.needed_keys()
    if not needed <= objects.keys():
        replica.remember("snapshot_due", True)
        return False
    # The store's own clock, so that no machine's can shorten the grace.
    too_old = max(heads.values(), default=0) - GRACE_SECONDS
    expired = (
        key
        for key, entry in objects.items()
        if key not in needed and (epoch_of(entry.name) < epoch or entry.modified < too_old)
    )
    delete_all(store, expired)
    return True
