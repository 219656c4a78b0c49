"""From the wiki into the replica: what people and the compiler have changed here."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memwiki.core.files import stamp_of
from memwiki.core.home import Home
from memwiki.sync.files import Files, Seen
from memwiki.sync.format import LARGEST_FILE, LATEST_TIME, Version, hash_of, random_id
from memwiki.sync.mirror import Mirror
from memwiki.sync.paths import Obstacles, is_purge, is_safe
from memwiki.sync.replica import Replica
from memwiki.sync.report import SyncReport
from memwiki.wiki import layout
from memwiki.wiki.purges import Purges

_BATCH = 200
# A file this young can change again without its times showing it.
_SETTLED_NANOSECONDS = 2_000_000_000
# When at least this many files vanish and none is left, the wiki was lost, not edited.
_FEWEST_LOST = 10


class _Reading(NamedTuple):
    path: str
    content: bytes | None  # None once deleted
    now: Seen
    before: Seen
    modified: int = 0


class Edits:
    """Files are replaced in one step, so reading them needs no lock."""

    def __init__(self, home: Home, replica: Replica, report: SyncReport) -> None:
        self._home, self._replica, self._report = home, replica, report
        self._files, self._mirror = Files(home, replica), Mirror(home, replica)

    def record(
        self, purges: Purges, wanted: Callable[[str], bool] = bool, *, rehearsal: bool = False
    ) -> None:
        """Turn each changed source file into a version, and note changed derived files."""
        for readings in self._read_changes(wanted):
            changed = [it for it in readings if it.now.content != it.before.content]
            if not rehearsal and any(not layout.is_derived(it.path) for it in changed):
                self._files.renew_mark()
            with self._replica.atomically():
                self._note(readings)
                for reading in changed:
                    if layout.is_derived(reading.path):
                        self._mirror.owe([reading.path])
                    else:
                        self._record(reading, purges)

    def record_rebuilt(self) -> None:
        """Note the derived files that a pull has changed."""
        for readings in self._read_changes(layout.is_derived):
            with self._replica.atomically():
                self._note(readings)
                changed = [it.path for it in readings if it.now.content != it.before.content]
                self._mirror.changed_by_others(changed)

    def _note(self, readings: list[_Reading]) -> None:
        for path, content, now, *_ in readings:
            if content is None:
                self._files.forget([path])
            else:
                self._files.note(path, now)

    def _record(self, reading: _Reading, purges: Purges) -> None:
        path, content, now, before, modified = reading
        replica, parents = self._replica, (before.version,) if before.version else ()
        if content is None:
            replica.retire(parents)
        elif same := replica.select("path = ? AND content = ? AND is_news", path, now.content):
            # No edit: the file came by another way, or from a pull that was killed.
            self._files.note(path, now._replace(version=self._newest(same).id))
            return
        else:
            covering = tuple(sorted(purges.covering(path)))
            version = Version(random_id(), path, hash_of(content), parents, covering)
            replica.add(version._replace(modified=modified), content)
            replica.sql.execute("UPDATE versions SET is_news = 0 WHERE id = ?", [version.id])
            self._files.note(path, now._replace(version=version.id))
        self._mirror.owe([path])
        if len(replica.live(path)) > (content is not None):
            replica.add_pending([path])

    def _newest(self, versions: list[Version]) -> Version:
        return next((it for it in versions if not self._replica.is_retired(it.id)), versions[-1])

    def _read_changes(self, wanted: Callable[[str], bool]) -> Iterator[list[_Reading]]:
        wiki, known = self._home.wiki, self._files.all()
        found = {path: status for path, status in layout.walk(wiki) if not is_purge(path)}
        sources = sum(seen.version is not None for seen in known.values())
        if sources >= _FEWEST_LOST and all(map(layout.is_derived, found)):
            self._files.start_afresh()
            known = {}
        settled = time.time_ns() - _SETTLED_NANOSECONDS
        obstacles = Obstacles(wiki)
        batch = []
        for path in filter(wanted, found.keys() | known.keys()):
            status, before = found.get(path), known.get(path, Seen())
            if status and before.stamp == stamp_of(status):
                continue
            if status is None:
                # Behind a link the file may well exist.
                if "symbolic link" in obstacles.in_the_way_of(path):
                    self._report.skip(path, "sync does not follow symbolic links. Use a copy")
                else:
                    batch.append(_Reading(path, None, Seen(), before))
            elif (content := self._read(path)) is not None:
                stamp = stamp_of(status) if status.st_ctime_ns < settled else None
                now = Seen(before.version, hash_of(content), stamp)
                modified = min(max(status.st_mtime_ns, 0), LATEST_TIME)
                batch.append(_Reading(path, content, now, before, modified))
            if len(batch) == _BATCH:
                yield batch
                batch = []
        if batch:
            yield batch

    def _read(self, path: str) -> bytes | None:
        file = self._home.wiki / path
        try:
            if not is_safe(path):
                self._report.skip(path, "not every machine could hold that name. Rename it")
            elif file.stat().st_size > LARGEST_FILE:
                self._report.skip(path, f"it is over {LARGEST_FILE:,} bytes. Keep it elsewhere")
            elif len(content := file.read_bytes()) <= LARGEST_FILE:
                return content
        except FileNotFoundError:
            pass  # the next look tells whether it is gone or was being saved
        except OSError as error:
            self._report.skip(path, f"{error.strerror}. Make it readable")
        return None
