"""Files that have left the wiki. Where that looks like an accident, a person decides."""

import time
from collections import Counter
from collections.abc import Collection, Mapping
from enum import Enum
from pathlib import PurePosixPath

from memwiki.core.home import Home
from memwiki.sync.protocol.format import Version
from memwiki.sync.protocol.replica import Replica
from memwiki.sync.protocol.replica.files import Seen
from memwiki.sync.protocol.replica.loss_log import Cause
from memwiki.sync.report import SyncReport
from memwiki.sync.worktree.losses import revive
from memwiki.wiki import deletions, layout
from memwiki_hooks.text import counted

# A deletion is held from this many files on: anywhere, in emptied folders, in emptied projects.
FEWEST_ANYWHERE = 10
FEWEST_IN_FOLDERS = 3
FEWEST_IN_PROJECTS = 2
# Deletions with no longer pause between them count as one. A watcher sees `rm -rf` in parts.
PAUSE_SECONDS = 600


class Decision(Enum):
    """What to do with deletions that are held, or would be."""

    WAIT = "wait"
    CONFIRM = "confirm"
    RESTORE = "restore"


def looks_accidental(lost: Collection[str], untouched: Collection[str]) -> bool:
    folders = {str(folder) for path in untouched for folder in PurePosixPath(path).parents}
    scopes = _scopes(untouched)
    return (
        len(lost) >= FEWEST_ANYWHERE
        or sum(path.rpartition("/")[0] not in folders for path in lost) >= FEWEST_IN_FOLDERS
        or sum(layout.split(path)[0] not in scopes for path in lost) >= FEWEST_IN_PROJECTS
    )


def _scopes(paths: Collection[str]) -> set[str]:
    return {layout.split(path)[0] for path in paths}


def held_versions(replica: Replica) -> set[str]:
    """The ids of the versions whose deletion waits for a person's decision."""
    return set(replica.recall("held", []))


def warn_of_held(replica: Replica, report: SyncReport) -> None:
    if count := len(held_versions(replica)):
        report.warn(
            f"The deletion of {counted(count, 'file')} here is held, so other machines keep them. "
            "`memwiki sync --restore` brings them back; "
            "`memwiki sync --confirm-deletions` deletes them everywhere."
        )
        report.warnings.insert(0, report.warnings.pop())  # only the first reaches the briefing


class Missing:
    """Deals with missing files. A held one stays in the replica, so each scan misses it anew."""

    def __init__(self, home: Home, replica: Replica, report: SyncReport) -> None:
        self._wiki, self._replica, self._report = home.wiki, replica, report

    def publish_or_hold(
        self, gone: dict[str, Seen], present: Mapping[str, str | None], decision: Decision
    ) -> None:
        """Publish, hold or bring back each source file that is gone. Call in a transaction.

        `present` has the content's hash for each source file on disk.
        """
        replica = self._replica
        known, held = replica.files.all(), held_versions(replica)
        lost = self._unexplained(gone, present)
        self._publish({path: seen for path, seen in gone.items() if path not in lost})
        earlier = self._just_deleted_by_hand(present) if lost else []
        lost_paths = {*lost, *(version.path for version in earlier)}
        # The next turn writes some files again, so only those that stayed the same tell.
        untouched = [
            path
            for path, content in present.items()
            if known.get(path, Seen()).content == content
            and layout.split(path)[1] != layout.PROJECT_RECORD
        ]
        was_held = any(seen.version in held for seen in lost.values())
        if decision is Decision.CONFIRM:
            self._publish_as_loss(lost, Cause.CONFIRMED)
        elif decision is Decision.RESTORE or was_held or looks_accidental(lost_paths, untouched):
            lost |= self._take_back(earlier)
            is_wiki_gone = not present and len(lost) >= FEWEST_ANYWHERE
            self._hold(lost, restore=is_wiki_gone or decision is Decision.RESTORE)
            emptied = set() if was_held else _scopes(lost_paths) - _scopes(untouched)
            rewritten = [path for path in present if layout.split(path)[0] in emptied]
            self.note_rewritten([known[path].version for path in rewritten if path in known])
        else:
            self._publish_as_loss(lost, Cause.BY_HAND)

    def note_rewritten(self, versions: Collection[str | None]) -> None:
        """Note versions whose files were lost and written anew: the new text is no edit of them."""
        earlier = self._replica.recall("rewritten", [])
        self._replica.remember("rewritten", sorted({*earlier, *filter(None, versions)}))

    def _unexplained(
        self, gone: dict[str, Seen], present: Mapping[str, str | None]
    ) -> dict[str, Seen]:
        """Those that no command deleted, and whose content is not in another file."""
        announced, copies = deletions.announced(self._wiki), Counter(present.values())
        lost = {}
        for path, seen in sorted(gone.items()):
            if deletions.tag_of(path) not in announced:
                copies[seen.content] -= 1
                if copies[seen.content] < 0:
                    lost[path] = seen
        return lost

    def _just_deleted_by_hand(self, present: Collection[str]) -> list[Version]:
        """The still missing files of the deletions that led up to now without a long pause."""
        found, later = [], time.time()
        for version_id, at in self._replica.loss_log.deleted_by_hand():
            if abs(later - at) > PAUSE_SECONDS:
                break
            later, version = at, self._replica.find(version_id)
            if version and version.path not in present and not self._replica.live(version.path):
                found.append(version)
        return found

    def _take_back(self, deleted: list[Version]) -> dict[str, Seen]:
        """Undo published deletions, so that other machines have all that is held."""
        replica, revived = self._replica, {}
        for version in deleted:
            if not replica.live(version.path):
                new = revive(replica, version, replica.content(version.content))
                revived[new.path] = Seen(new.id, new.content)
                replica.files.note(new.path, revived[new.path])
        return revived

    def _publish_as_loss(self, lost: dict[str, Seen], cause: Cause) -> None:
        self._publish(lost)
        self._replica.loss_log.note(cause, [(str(seen.version), None) for seen in lost.values()])
        self._replica.remember("held", [])

    def _publish(self, gone: dict[str, Seen]) -> None:
        self._replica.files.forget(gone)
        self._replica.retire(str(seen.version) for seen in gone.values())
        self._replica.mirror_queue.add(gone)
        self._replica.add_pending(filter(self._replica.live, gone))

    def _hold(self, lost: dict[str, Seen], *, restore: bool) -> None:
        def is_outdated(path: str) -> bool:
            return [version.id for version in self._replica.live(path)] != [lost[path].version]

        # A deletion loses to an edit, so what others have changed is pulled as usual.
        wanted = set(lost) if restore else set(filter(is_outdated, lost))
        self._replica.files.forget(wanted)
        self._replica.add_pending(wanted)
        if restore:
            self._report.restored += filter(self._replica.live, wanted)
            self._replica.mirror_queue.add(wanted)  # its indexes may have been made without them
        self._replica.remember(
            "held", sorted(str(lost[path].version) for path in lost.keys() - wanted)
        )
