"""From the wiki into the replica: what people and the compiler have changed here."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from memwiki.core.files import stamp_of
from memwiki.core.home import Home
from memwiki.sync.merge.blocks import is_next_turn, stack_blocks
from memwiki.sync.merge.contents import merge
from memwiki.sync.merge.plan import common_base
from memwiki.sync.protocol.format import LARGEST_FILE, LATEST_TIME, Version, hash_of, random_id
from memwiki.sync.protocol.mirror import Mirror
from memwiki.sync.protocol.replica import Replica
from memwiki.sync.report import SyncReport
from memwiki.sync.worktree.files import Files, Seen
from memwiki.sync.worktree.missing import FEWEST_IN_PROJECTS, Decision, Missing, held_versions
from memwiki.sync.worktree.origins import Origin
from memwiki.sync.worktree.paths import Obstacles, is_purge, is_safe
from memwiki.wiki import deletions, layout
from memwiki.wiki.purges import Purges

_BATCH = 200
# A file this young can change again without its times showing it.
_SETTLED_NANOSECONDS = 2_000_000_000

_Found = dict[str, os.stat_result]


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
        self,
        purges: Purges,
        wanted: Callable[[str], bool] = bool,
        decision: Decision = Decision.WAIT,
        *,
        rehearsal: bool = False,
    ) -> None:
        """Turn each changed source file into a version, and note changed derived files."""
        replica, announced = self._replica, deletions.announced(self._home.wiki)
        found = self._walk(wanted)
        origins = self._origins(found)
        self._record_missing(found, wanted, decision, rehearsal)
        rewritten = set(replica.recall("rewritten", []))
        for readings in self._read_changes(found, wanted):
            changed = [it for it in readings if it.now.content != it.before.content]
            sources = [reading for reading in changed if not layout.is_derived(reading.path)]
            if sources and not rehearsal:
                self._files.renew_mark()
            with replica.atomically():
                self._note(readings)
                self._mirror.owe(it.path for it in changed if layout.is_derived(it.path))
                for reading in sources:
                    earlier = origins.get(deletions.tag_of(reading.path), [])
                    version = self._version(reading, purges, earlier, rewritten)
                    self._files.note(reading.path, reading.now._replace(version=version))
            if not rehearsal:
                paths = (reading.path for reading in sources)
                self._files.origins.append((path, *self._files.get(path)[:2]) for path in paths)
        replica.remember("is_unacquainted", False)
        replica.remember("rewritten", [])
        self._stack_generated()
        if not rehearsal:
            deletions.withdraw(self._home.wiki, announced)
            self._files.keep_origins()

    def record_rebuilt(self) -> None:
        """Note the derived files that a pull has changed."""
        for readings in self._read_changes(self._walk(layout.is_derived), layout.is_derived):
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

    def _record_missing(
        self, found: _Found, wanted: Callable[[str], bool], decision: Decision, rehearsal: bool
    ) -> None:
        known, held = self._files.all(), held_versions(self._replica)
        sources = [path for path, seen in known.items() if seen.version and wanted(path)]
        gone = {path: known[path] for path in self._gone(sources, found)}
        if not (gone or held):
            return
        present = {
            path: self._hash(path, status, known.get(path, Seen()))
            for path, status in found.items()
            if not layout.is_derived(path)
        }
        if not rehearsal and any(seen.version not in held for seen in gone.values()):
            self._files.renew_mark()
        missing = Missing(self._home, self._replica, self._report)
        with self._replica.atomically():
            missing.note_rewritten(held - {seen.version for seen in gone.values()})
            missing.settle(gone, present, decision)
        if not rehearsal:
            ended = [path for path in gone if not self._files.get(path).version]
            self._files.origins.append((path, None, None) for path in ended)

    def _origins(self, found: _Found) -> dict[str, list[Origin]]:
        """None in a wiki that was wiped as well: what has been written since is no edit."""
        origins = {tag: held for tag, held in self._files.earlier_origins().items() if held}
        paths = {deletions.tag_of(path): path for path in found} if origins else {}
        if len(origins.keys() - paths.keys()) < FEWEST_IN_PROJECTS:
            return origins
        has_untouched = any(
            (self._hash(path, found[path], Seen()) or "").startswith(origins[tag][-1].content)
            for tag, path in paths.items()
            if tag in origins and layout.split(path)[1] != layout.PROJECT_RECORD
        )
        return origins if has_untouched else {}

    def _version(
        self, reading: _Reading, purges: Purges, origins: list[Origin], rewritten: set[str]
    ) -> str:
        """The id of the version that a changed file holds, which is made if need be."""
        path, content, now, before, modified = reading
        replica, content = self._replica, content or b""
        covering = tuple(sorted(purges.covering(path)))
        version = Version(random_id(), path, hash_of(content), (), covering, modified=modified)
        if same := replica.select("path = ? AND content = ? AND is_news", path, now.content):
            # No edit: the file came by another way, or from a pull that was killed.
            replica.keep(content)
            return self._newest(same).id
        if before.version in rewritten:
            old = replica.find_content(before.content or "") or b""
            parents = [str(before.version)] * is_next_turn(path, old, content)
        elif before.version:
            parents = [before.version]
        elif origins and self._is_superseded(origins[-1], version):
            replica.add_retired(version._replace(id=origins[-1].version), content)
            replica.add_pending([path])
            return origins[-1].version
        else:
            parents = self._lineage(path, origins)
        replica.add(version._replace(parents=tuple(parents)), content)
        replica.sql.execute("UPDATE versions SET is_news = 0 WHERE id = ?", [version.id])
        self._mirror.owe([path])
        if len(replica.live(path)) > 1:
            replica.add_pending([path])
        return version.id

    def _is_superseded(self, origin: Origin, file: Version) -> bool:
        return file.content.startswith(origin.content) and self._replica.is_retired(origin.version)

    def _lineage(self, path: str, origins: list[Origin]) -> list[str]:
        """The versions that a file has held, back to the last one that the bucket has."""
        known, parents = self._replica.history(path) if origins else {}, []
        for origin in reversed(origins):
            parents.append(origin.version)
            if origin.version in known or self._replica.is_retired(origin.version):
                break
        return list(dict.fromkeys(parents))

    def _stack_generated(self) -> None:
        """Where our unsent generated page would clash, keep both blocks instead.

        This is an edit and no merge: all machines, of any release, must merge alike.
        """
        replica = self._replica
        query = """
            SELECT path FROM pending JOIN versions USING (path) WHERE retired_at IS NULL
            GROUP BY path HAVING count(*) = 2 AND NOT min(is_sent)
        """
        for path in replica.column(query):
            one, other = sorted(replica.live(path))
            base = common_base(one, other, replica.history(path), replica.find_content)
            texts = base, replica.content(one.content), replica.content(other.content)
            if (content := stack_blocks(path, *texts)) and merge(path, *texts).clashed:
                at, parents = max(one.modified, other.modified), (one.id, other.id)
                both = Version(random_id(), path, hash_of(content), parents, one.purges, False, at)
                with replica.atomically():
                    replica.add(both, content)
                    self._mirror.owe([path])

    def _newest(self, versions: list[Version]) -> Version:
        return next((it for it in versions if not self._replica.is_retired(it.id)), versions[-1])

    def _walk(self, wanted: Callable[[str], bool]) -> _Found:
        files = layout.walk(self._home.wiki)
        return {path: status for path, status in files if wanted(path) and not is_purge(path)}

    def _gone(self, paths: list[str], found: _Found) -> Iterator[str]:
        obstacles = Obstacles(self._home.wiki)
        for path in (path for path in paths if path not in found):
            # Behind a link the file may well exist.
            if "symbolic link" in obstacles.in_the_way_of(path):
                self._report.skip(path, "sync does not follow symbolic links. Use a copy")
            else:
                yield path

    def _hash(self, path: str, status: os.stat_result, before: Seen) -> str | None:
        if before.stamp != stamp_of(status) and status.st_size <= LARGEST_FILE and is_safe(path):
            with suppress(OSError):
                return hash_of((self._home.wiki / path).read_bytes())
        return before.content

    def _read_changes(
        self, found: _Found, wanted: Callable[[str], bool]
    ) -> Iterator[list[_Reading]]:
        """Files that may have changed, and derived files that are gone."""
        known = self._files.all()
        settled = time.time_ns() - _SETTLED_NANOSECONDS
        derived = [path for path, seen in known.items() if not seen.version and wanted(path)]
        # While a deletion is held, the mirror keeps the indexes that went with it.
        gone = () if held_versions(self._replica) else self._gone(derived, found)
        batch = [_Reading(path, None, Seen(), known[path]) for path in gone]
        for path, status in found.items():
            before = known.get(path, Seen())
            if before.stamp != stamp_of(status) and (content := self._read(path)) is not None:
                stamp = stamp_of(status) if status.st_ctime_ns < settled else None
                now = Seen(before.version, hash_of(content), stamp)
                modified = min(max(status.st_mtime_ns, 0), LATEST_TIME)
                batch.append(_Reading(path, content, now, before, modified))
            if len(batch) >= _BATCH:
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
