"""Files that have left the wiki. Where that looks like an accident, a person decides."""

from collections import Counter
from collections.abc import Collection, Mapping
from enum import Enum
from pathlib import PurePosixPath

from memwiki.core.home import Home
from memwiki.sync.protocol.mirror import Mirror
from memwiki.sync.protocol.replica import Replica
from memwiki.sync.report import SyncReport
from memwiki.sync.worktree.files import Files, Seen
from memwiki.sync.worktree.losses import Cause, Losses
from memwiki.wiki import deletions, layout
from memwiki_hooks.text import counted

# A deletion is held from this many files on: anywhere, in emptied folders, in emptied projects.
FEWEST_ANYWHERE = 10
FEWEST_IN_FOLDERS = 3
FEWEST_IN_PROJECTS = 2
# Deletions with no longer pause between them count as one. A watcher sees `rm -rf` in parts.
PAUSE_SECONDS = 600


class Decision(Enum):
    """About deletions that are held, or would be."""

    WAIT = "wait"
    CONFIRM = "confirm"
    RESTORE = "restore"


def looks_accidental(lost: Collection[str], untouched: Collection[str]) -> bool:
    folders = {str(folder) for path in untouched for folder in PurePosixPath(path).parents}
    scopes = {layout.split(path)[0] for path in untouched}
    return (
        len(lost) >= FEWEST_ANYWHERE
        or sum(path.rpartition("/")[0] not in folders for path in lost) >= FEWEST_IN_FOLDERS
        or sum(layout.split(path)[0] not in scopes for path in lost) >= FEWEST_IN_PROJECTS
    )


def held_versions(replica: Replica) -> set[str]:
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
    """A held file stays in the replica as if it were there, so each look finds it missing anew."""

    def __init__(self, home: Home, replica: Replica, report: SyncReport) -> None:
        self._wiki, self._replica, self._report = home.wiki, replica, report
        self._files, self._mirror = Files(home, replica), Mirror(home, replica)
        self._losses = Losses(home, replica)

    def settle(
        self, gone: dict[str, Seen], present: Mapping[str, str | None], decision: Decision
    ) -> None:
        """Publish, hold or bring back each source file that is gone. Call in a transaction.

        `present` has the content's hash for each source file on disk.
        """
        known, held = self._files.all(), held_versions(self._replica)
        lost = self._unexplained(gone, present)
        self._publish({path: seen for path, seen in gone.items() if path not in lost})
        earlier = self._losses.instalments(PAUSE_SECONDS) if lost else []
        earlier = [version for version in earlier if version.path not in present]
        # The next turn writes some files again, so only those that stayed the same tell.
        untouched = [
            path
            for path, content in present.items()
            if known.get(path, Seen()).content == content
            and layout.split(path)[1] != layout.PROJECT_RECORD
        ]
        paths = {*lost, *(version.path for version in earlier)}
        is_held = any(seen.version in held for seen in lost.values())
        is_suspect = is_held or looks_accidental(paths, untouched)
        if decision is Decision.CONFIRM or not (is_suspect or decision is Decision.RESTORE):
            self._publish(lost)
            cause = Cause.CONFIRMED if decision is Decision.CONFIRM else Cause.BY_HAND
            self._losses.note(cause, [(str(seen.version), None) for seen in lost.values()])
            self._replica.remember("held", [])
            return

        for version in earlier:  # taken back, so that other machines have all that is held
            if not self._replica.live(version.path):
                revived = self._losses.revive(version, self._replica.content(version.content))
                lost[version.path] = Seen(revived.id, revived.content)
                self._files.note(version.path, lost[version.path])
        is_wiki_gone = not present and len(lost) >= FEWEST_ANYWHERE
        self._hold(lost, restore=is_wiki_gone or decision is Decision.RESTORE)
        scopes = {layout.split(path)[0] for path in paths}
        emptied = set() if is_held else scopes - {layout.split(path)[0] for path in untouched}
        rewritten = [path for path in present if layout.split(path)[0] in emptied]
        self.note_rewritten([seen.version for path in rewritten if (seen := known.get(path))])

    def note_rewritten(self, versions: Collection[str | None]) -> None:
        """Their files were lost and are there again, so the new text is no edit of theirs."""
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

    def _publish(self, gone: dict[str, Seen]) -> None:
        self._files.forget(list(gone))
        self._replica.retire(str(seen.version) for seen in gone.values())
        self._mirror.owe(gone)
        self._replica.add_pending(filter(self._replica.live, gone))

    def _hold(self, lost: dict[str, Seen], *, restore: bool) -> None:
        def is_outdated(path: str) -> bool:
            return [version.id for version in self._replica.live(path)] != [lost[path].version]

        # A deletion loses to an edit, so what others have changed is pulled as usual.
        wanted = set(lost) if restore else set(filter(is_outdated, lost))
        self._files.forget(list(wanted))
        self._replica.add_pending(wanted)
        if restore:
            self._report.restored += filter(self._replica.live, wanted)
            self._mirror.owe(wanted)  # its indexes may have been made without them
        self._replica.remember(
            "held", sorted(str(lost[path].version) for path in lost.keys() - wanted)
        )
