"""A project's handoffs with their states. Reading one never changes that of another."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from memwiki.core.errors import MemwikiError
from memwiki.handoffs.headings import Sections
from memwiki.handoffs.stored import Stored, facts_path, read_facts
from memwiki.text.sections import excerpt, spans
from memwiki.wiki import layout
from memwiki.wiki.catalog import Catalog, Only, Order
from memwiki.wiki.dating import corrected_times, is_synced, time_of_fetched
from memwiki.wiki.entry import Entry, entry_of
from memwiki.wiki.generated import current_text
from memwiki.wiki.origin import origin_of
from memwiki.wiki.pages import Page, read_page
from memwiki.wiki.purges import Purges
from memwiki.wiki.records import Record, is_record, read_record
from memwiki.wiki.renames import find_by_origin
from memwiki_hooks.briefing.store import is_ahead
from memwiki_hooks.files import tag

State = Literal["pending", "delivered", "superseded", "closed"]

RECENT = 60
# A predecessor that went on for longer than this after being continued is open again.
_CLOCK_SLACK_SECONDS = 2 * 3600


@dataclass(frozen=True)
class Handoff:
    entry: Entry
    file: Path  # in the wiki, or among the copies fetched from the bucket
    at: float  # the time to go by: `entry.updated`, unless that was dated in the future
    state: State
    deliveries: list[Record]
    successor: Entry | None = None

    @property
    def id(self) -> str:
        return handoff_id(self.entry)

    @property
    def is_open(self) -> bool:
        return self.state in ("pending", "delivered")

    @property
    def is_wrong(self) -> bool:
        return self.entry.flag == "wrong"

    @property
    def is_misdated(self) -> bool:
        return self.at != self.entry.updated

    @cached_property
    def page(self) -> Page:
        return read_page(self.file)

    @cached_property
    def stored(self) -> Stored | None:
        """None if it was written by hand, only fetched, or compiled by memwiki 0.1."""
        if self.entry.written or not self.file.as_posix().endswith(self.entry.path):
            return None
        wiki = self.file.parents[self.entry.path.count("/")]
        return read_facts(
            wiki / facts_path(self.entry.scope, origin_of(self.entry.path, self.page))
        )

    @cached_property
    def sections(self) -> Sections:
        """As stored. The Markdown is read only where that is lacking, or someone has edited it."""
        if self.stored and self.stored.version == self.page.version:
            return self.stored.sections
        text = current_text(self.page)
        return excerpt(text, [span.title for span in spans(text)])


def handoff_id(entry: Entry) -> str:
    return tag(entry.path) if entry.written or not entry.session else entry.session[-12:-4]


def best_of_each_session(handoffs: list[Handoff]) -> list[Handoff]:
    """What was written outranks what was compiled, unless it is closed or says next to nothing.

    One that was flagged as wrong is never the best.
    """

    def rank(handoff: Handoff) -> tuple[bool, bool, bool, float]:
        entry = handoff.entry
        return handoff.is_open, entry.written and not entry.minor, not entry.written, handoff.at

    sound = (handoff for handoff in handoffs if not handoff.is_wrong)
    best = {it.entry.session or it.entry.path: it.entry.path for it in sorted(sound, key=rank)}
    paths = set(best.values())
    return [handoff for handoff in handoffs if handoff.entry.path in paths]


def list_handoffs(
    catalog: Catalog, scopes: list[str], limit: int = RECENT, *, fetched: bool = False
) -> list[Handoff]:
    """The newest handoffs of a project: open ones first, real work before look-ups.

    With `fetched`, copies from the bucket stand in where they are newer than the wiki's.
    """
    times = corrected_times(catalog, scopes, "handoff")
    # Those dated in the future head the list, and must not crowd the others out.
    extra = len(times) * (limit >= 0)
    entries = [
        entry
        for minor, most in ((False, limit), (True, limit if limit < 0 else 5))
        for entry in catalog.pages(
            scopes, ["handoff"], Only.READABLE, order=Order.NEWEST, limit=most + extra, minor=minor
        )
        if not entry.is_derived
    ]
    files = {entry.path: (entry, catalog.home.wiki / entry.path) for entry in entries}
    states = _States(catalog, times, _fetched_feedback(catalog, scopes) if fetched else [])
    for copy, file in _fetched(catalog, scopes) if fetched else []:
        if states.adopt(copy):
            files[copy.path] = states.copies[copy.path], file
    handoffs = [states.handoff(entry, file) for entry, file in files.values()]
    return sorted(handoffs, key=lambda it: (not it.is_open, it.entry.minor, -it.at))


def find_handoff(catalog: Catalog, scopes: list[str], name: str) -> Handoff:
    """The handoff of this id, file name or path."""
    stem = name.removesuffix(".md").rpartition("/")[2]
    handoffs = list_handoffs(catalog, scopes, -1, fetched=True)
    found = [it for it in handoffs if stem in (it.id, Path(it.entry.path).stem)]
    if not found:
        raise MemwikiError(f"There is no handoff {name!r} here. See `memwiki handoff list --all`.")
    return found[0]


@dataclass
class _States:
    """Works out handoffs' states from the catalogue and from what was fetched."""

    catalog: Catalog
    times: dict[str, float]  # of the handoffs whose own date cannot be believed
    feedback: list[Record]  # fetched
    copies: dict[str, Entry] = field(default_factory=dict)  # fetched

    def adopt(self, copy: Entry) -> bool:
        """Let a fetched copy stand in, if it is newer than the wiki's."""
        at, local = time_of_fetched(self.catalog, copy), self.catalog.get(copy.path)
        if local and local.updated == copy.updated:
            if copy.ended <= local.ended:
                return False
            copy, at = copy._replace(version=local.version), self._time_of(local)
        elif local:
            if is_ahead(local.updated):
                is_newer = is_synced(self.catalog, local)
            else:
                is_newer = at > local.updated
            if not is_newer:
                return False
        self.copies[copy.path], self.times[copy.path] = copy, at
        return True

    def handoff(self, entry: Entry, file: Path) -> Handoff:
        records = self.catalog.records(entry.path)
        deliveries = [record for record in records if record.event == "delivered"]
        successor, verdicts = self._successor(entry), self._verdicts(entry)
        entry = entry._replace(flag=max(verdicts & {"stale", "wrong"}, default=""))
        state: State = "delivered" if deliveries else "pending"
        if verdicts & {"closed", "wrong"}:
            state = "closed"
        elif successor:
            state = "superseded"
        return Handoff(entry, file, self._time_of(entry), state, deliveries, successor)

    def _time_of(self, entry: Entry) -> float:
        return self.times.get(entry.path, entry.updated)

    def _verdicts(self, entry: Entry) -> set[str]:
        """A session that goes on after being closed or flagged has something new to say."""
        records = self.catalog.records(entry.path) + self.feedback
        return {it.event for it in records if (it.page, it.version) == (entry.path, entry.version)}

    def _successor(self, entry: Entry) -> Entry | None:
        if not entry.session:
            return None
        stored = self.catalog.pages(kinds=["handoff"], continues=entry.session)
        fetched = [copy for copy in self.copies.values() if copy.continues == entry.session]
        for later in stored + fetched:
            is_mutual = entry.continues == later.session
            slack = 0 if is_mutual or later.machine == entry.machine else _CLOCK_SLACK_SECONDS
            is_later = self._time_of(later) + slack > self._time_of(entry)
            if is_later and not later.is_derived and "wrong" not in self._verdicts(later):
                return later
        return None


def _fetched_feedback(catalog: Catalog, scopes: list[str]) -> list[Record]:
    top = catalog.home.cache / "fetched"
    paths = (path for scope in scopes for path, _ in layout.walk(top, f"{scope}/feedback"))
    return [record for path in paths if is_record(path) and (record := read_record(top, path))]


def _fetched(catalog: Catalog, scopes: list[str]) -> list[tuple[Entry, Path]]:
    top = catalog.home.cache / "fetched"
    copies = [
        (path, status) for scope in scopes for path, status in layout.walk(top, f"{scope}/handoffs")
    ]
    purges, found = Purges.load(catalog.home), []
    for path, status in sorted(copies, key=lambda copy: not layout.is_derived(copy[0])):
        try:
            page = read_page(top / path)
        except (OSError, MemwikiError):
            continue  # the sync that follows says what is wrong with it
        original = page.text("path") if layout.is_derived(path) else path
        scope, origin = layout.split(original)[0], origin_of(original, page)
        # A purged project may have had new sessions since.
        is_named = purges.covering(original) - purges.covering(f"{scope}/")
        is_purged = is_named or layout.session_key_in(origin) in purges.sessions
        if not catalog.get(original):  # it may have been renamed, here or there
            original = find_by_origin(catalog, scope, origin) or original
        is_handoff = layout.split(original)[0] in scopes and layout.kind_of(original) == "handoff"
        if is_handoff and layout.belongs(original) and not is_purged:
            entry = entry_of(original, page, status.st_mtime)
            # `latest.md` adds to the text that verdicts are about.
            found.append(
                (entry._replace(version=page.text("version") or entry.version), top / path)
            )
    return found
