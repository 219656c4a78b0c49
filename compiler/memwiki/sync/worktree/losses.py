"""Putting back what sync has deleted or overwritten lately."""

from collections.abc import Iterator

from memwiki.core.errors import MemwikiError
from memwiki.sync.merge.contents import merge
from memwiki.sync.protocol.format import Version, hash_of, random_id
from memwiki.sync.protocol.replica import Replica
from memwiki.sync.report import SyncReport

LARGEST = 0  # in place of an event's number


def undo_loss(replica: Replica, number: int, report: SyncReport) -> None:
    """Make an event's lost texts live again. The checkout then writes them."""
    events = [event for event in replica.loss_log.events() if number in (LARGEST, event.number)]
    if not events:
        what = f"no number {number}" if number else "nothing"
        raise MemwikiError(
            f"There is {what} to undo. "
            "See `memwiki sync --losses`, and `memwiki restore-page` for older ones."
        )
    largest = max(events, key=lambda event: event.deleted + event.overwritten)
    with replica.atomically():
        for lost, content in _restored_texts(replica, largest.number, report):
            revive(replica, lost, content)
            replica.add_pending([lost.path])
            report.restored.append(lost.path)
        replica.loss_log.forget_event(largest.number)


def revive(replica: Replica, lost: Version, content: bytes) -> Version:
    """Add a new version in place of the live ones, because a retired id stays retired."""
    parents = tuple(version.id for version in replica.live(lost.path))
    version = lost._replace(
        id=random_id(), content=hash_of(content), parents=parents, is_merge=False
    )
    replica.add(version, content)
    replica.loss_log.forget_version(lost.id)
    return version


def _restored_texts(
    replica: Replica, number: int, report: SyncReport
) -> Iterator[tuple[Version, bytes]]:
    """Each lost version, with what its file should hold now. Later changes stay."""
    for version_id, replacement in replica.loss_log.of_event(number):
        if (lost := replica.find(version_id)) is None:
            continue
        old, live = replica.content(lost.content), replica.live(lost.path)
        now = replica.content(min(live).content) if live else old
        merged = merge(lost.path, replica.find_content(replacement), old, now)
        if merged.clashed:
            report.skip(lost.path, "it has changed again. Use `memwiki restore-page`")
        elif not live or merged.content != now:
            yield lost, merged.content
