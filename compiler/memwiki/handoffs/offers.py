"""A project's handoffs with their states. Reading one never changes that of another."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from memwiki.core.errors import MemwikiError
from memwiki.wiki import layout
from memwiki.wiki.catalog import Catalog, marks
from memwiki.wiki.entry import Entry, describe
from memwiki.wiki.pages import Page, read_page
from memwiki.wiki.purges import Purges
from memwiki.wiki.records import Record
from memwiki_hooks.files import tag

State = Literal["pending", "delivered", "superseded", "closed"]

RECENT = 60
# A predecessor that went on for longer than this after being continued is open again.
_CLOCK_SLACK_SECONDS = 2 * 3600


@dataclass(frozen=True)
class Handoff:
    entry: Entry
    file: Path  # in the wiki, or among the copies fetched from the bucket
    state: State
    deliveries: list[Record]
    successor: Entry | None = None

    @property
    def id(self) -> str:
        return handoff_id(self.entry)

    @property
    def is_open(self) -> bool:
        return self.state in ("pending", "delivered")

    @cached_property
    def page(self) -> Page:
        return read_page(self.file)


def handoff_id(entry: Entry) -> str:
    return tag(entry.path) if entry.written or not entry.session else entry.session[-12:-4]


def best_of_each_session(handoffs: list[Handoff]) -> list[Handoff]:
    """What was written outranks what was compiled, unless it is closed or says next to nothing."""

    def rank(handoff: Handoff) -> tuple[bool, bool, bool, float]:
        entry = handoff.entry
        return handoff.is_open, entry.written and not entry.minor, not entry.written, entry.updated

    best = {it.entry.session or it.entry.path: it.entry.path for it in sorted(handoffs, key=rank)}
    paths = set(best.values())
    return [handoff for handoff in handoffs if handoff.entry.path in paths]


def list_handoffs(
    catalog: Catalog, scopes: list[str], limit: int = RECENT, *, fetched: bool = False
) -> list[Handoff]:
    """The newest handoffs of a project: open ones first, real work before look-ups.

    With `fetched`, copies from the bucket stand in where they are newer than the wiki's.
    """
    where = f"scope IN ({marks(scopes)}) AND kind = 'handoff' AND problem = '' AND minor = ?"
    entries = [
        entry
        for minor, most in ((False, limit), (True, limit if limit < 0 else 5))
        for entry in catalog.select(where, *scopes, minor, order="updated DESC", limit=most)
        if not entry.is_derived
    ]
    files = {entry.path: (entry, catalog.home.wiki / entry.path) for entry in entries}
    copies = _fetched(catalog, scopes) if fetched else []
    known = [entry for entry, _ in copies]  # which the catalogue does not know of
    for entry, file in copies:
        local = catalog.get(entry.path)
        if local is None or (entry.updated, entry.ended) > (local.updated, local.ended):
            files[entry.path] = entry, file
    handoffs = [_with_state(catalog, entry, file, known) for entry, file in files.values()]
    return sorted(handoffs, key=lambda it: (not it.is_open, it.entry.minor, -it.entry.updated))


def find_handoff(catalog: Catalog, scopes: list[str], name: str) -> Handoff:
    """The handoff of this id, file name or path."""
    stem = name.removesuffix(".md").rpartition("/")[2]
    handoffs = list_handoffs(catalog, scopes, -1, fetched=True)
    found = [it for it in handoffs if stem in (it.id, Path(it.entry.path).stem)]
    if not found:
        raise MemwikiError(f"There is no handoff {name!r} here. See `memwiki handoff list --all`.")
    return found[0]


def _with_state(catalog: Catalog, entry: Entry, file: Path, known: list[Entry]) -> Handoff:
    records = catalog.records(entry.path)
    deliveries = [record for record in records if record.event == "delivered"]
    successor = _successor(catalog, entry, known)
    state: State = "delivered" if deliveries else "pending"
    # A session that goes on after being closed has something new to say.
    if any(record.event == "closed" and record.version == entry.version for record in records):
        state = "closed"
    elif successor:
        state = "superseded"
    return Handoff(entry, file, state, deliveries, successor)


def _successor(catalog: Catalog, entry: Entry, known: list[Entry]) -> Entry | None:
    if not entry.session:
        return None
    stored = catalog.select("continues = ? AND kind = 'handoff'", entry.session)
    for later in stored + [other for other in known if other.continues == entry.session]:
        slack = 0 if later.machine == entry.machine else _CLOCK_SLACK_SECONDS
        is_mutual = entry.continues == later.session
        if not later.is_derived and later.updated + slack * (not is_mutual) > entry.updated:
            return later
    return None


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
        is_handoff = layout.split(original)[0] in scopes and layout.kind_of(original) == "handoff"
        # A purged project may have had new sessions since.
        is_purged = purges.covering(original) - purges.covering(f"{layout.split(original)[0]}/")
        if is_handoff and layout.belongs(original) and not is_purged:
            found.append((describe(original, page, status.st_mtime), top / path))
    return found
