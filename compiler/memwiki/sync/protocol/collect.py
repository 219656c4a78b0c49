"""Deleting the records and packs that no machine needs any more."""

from memwiki.sync.protocol.format import NAME, PACKS, RECORDS, epoch_of
from memwiki.sync.protocol.graph import Graph, Heads
from memwiki.sync.protocol.replica import Replica
from memwiki.sync.stores.store import Store, delete_all

GRACE_SECONDS = 7 * 24 * 3600


def collect(store: Store, replica: Replica, epoch: int) -> bool:
    """False if it must wait for a pull or a snapshot."""
    graph = Graph(replica)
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
    unneeded = ((key, entry) for key, entry in objects.items() if key not in needed)
    delete_all(
        store,
        (key for key, it in unneeded if epoch_of(it.name) < epoch or it.modified < too_old),
    )
    return True
