"""Carrying out purges, first in every exchange. Their records are never merged or deleted."""

import shutil
import time
from itertools import filterfalse
from pathlib import Path

from memwiki.core.errors import MemwikiError, NewerFormatError
from memwiki.core.files import write_atomically
from memwiki.core.home import Home
from memwiki.core.locks import INGEST, holding
from memwiki.sync.fetch import fetched_folder
from memwiki.sync.protocol.format import Version, hash_of, random_id
from memwiki.sync.protocol.replica import Replica
from memwiki.sync.report import SyncReport
from memwiki.sync.worktree.paths import is_purge
from memwiki.wiki import layout, purges
from memwiki.wiki.purges import FOLDER, Purge, Purges, copies, erasing


def apply_purges(home: Home, replica: Replica, report: SyncReport) -> Purges:
    """Write the purges that have arrived, and carry them out on disk and in the replica."""
    arrived = arrived_purges(home, replica, report)
    with holding(home, INGEST):
        purges.mark_restored_as_applied(home)
        for path, (content, _) in arrived.items():
            write_atomically(home.wiki / path, content)
        deleted = erasing.apply_new(home)
        applied = Purges.load(home)
    report.pulled += [*arrived, *filterfalse(layout.is_derived, deleted)]
    with replica.atomically():
        # Not a deletion to publish: a version written after the purge is to be checked out.
        replica.files.forget(deleted)
        replica.add_pending([*arrived, *deleted])
    record_own_purges(home, replica, applied)
    if erase_purged(home, replica, applied) or arrived:
        shutil.rmtree(fetched_folder(home), ignore_errors=True)
    # Erasing may have found more to purge.
    return applied if Purges.load(home) == applied else apply_purges(home, replica, report)


def arrived_purges(
    home: Home, replica: Replica, report: SyncReport
) -> dict[str, tuple[bytes, Purge]]:
    """The sound purge records that the wiki lacks. A damaged one there would stop all work."""
    arrived = {}
    for version in replica.live_below(FOLDER):
        if is_purge(version.path) and not (home.wiki / version.path).exists():
            content = replica.content(version.content)
            if parsed := _parse(version.path, content):
                arrived[version.path] = content, parsed
            else:
                report.skip(version.path, "it is no valid purge. Check who has the remote's keys")
                replica.retire([version.id])
    return arrived


def record_own_purges(home: Home, replica: Replica, applied: Purges) -> None:
    """Add a version for each purge record that the replica lacks."""
    for purge in applied.all:
        if not replica.live(path := f"{FOLDER}/{purge.id}.json"):
            content = (home.wiki / path).read_bytes()
            with replica.atomically():
                replica.add(Version(random_id(), path, hash_of(content)), content)


def erase_purged(home: Home, replica: Replica, applied: Purges) -> bool:
    """Erase each version whose writer did not know of a purge that covers it, and each copy."""
    ids = [purge.id for purge in applied.all]
    is_new = ids != replica.recall("purges", [])
    suspects: list[Version] = []
    if ids:
        suspects = replica.all_versions() if is_new else replica.pending_versions()
    doomed = [
        version
        for version in suspects
        if not applied.covering(version.path) <= set(version.purges) and not is_purge(version.path)
    ]
    unnamed = [
        version
        for version in suspects
        if copies.needs_reading(version.path) and not applied.covering(version.path)
    ]
    copied = [
        version
        for version in unnamed
        if applied.covers_content(version.path, replica.find_content(version.content) or b"")
    ]
    if not (is_new or doomed or copied):
        return False
    _purge_copies(home, replica, copied, _renamed_paths(replica, applied, doomed, unnamed))
    with replica.atomically():
        replica.erase(doomed + copied)
        replica.mirror_queue.add({version.path for version in doomed + copied})
        replica.remember("purges", ids)
        replica.remember("tidy_due", True)
    return True


def _renamed_paths(
    replica: Replica, applied: Purges, doomed: list[Version], others: list[Version]
) -> set[str]:
    """The paths to which a machine that did not know of the purge has moved a purged page."""
    moved = {
        version.content
        for version in doomed
        # A page that was moved out of a project is not purged with it.
        if applied.covering(version.path) - applied.covering(f"{layout.split(version.path)[0]}/")
        and layout.is_page(version.path)
        and replica.size_of(version.content)
        and not replica.live(version.path)
    }
    new = replica.live_arrival_ids()
    return {version.path for version in others if version.content in moved and version.id in new}


def _purge_copies(home: Home, replica: Replica, copied: list[Version], paths: set[str]) -> None:
    """Add a purge for copies that reached the bucket: only that makes it drop them at once."""
    if paths or (copied and {version.id for version in copied} & replica.current_sent_ids()):
        with holding(home, INGEST):
            purges.add(home, time.time(), [], paths)


def _parse(path: str, content: bytes) -> Purge | None:
    try:
        return purges.parse(Path(path), content)
    except NewerFormatError:
        raise NewerFormatError(f"The remote's {path}", f"above {purges.FORMAT}") from None
    except MemwikiError:
        return None
