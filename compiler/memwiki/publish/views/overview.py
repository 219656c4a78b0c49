"""A project's front page."""

from collections.abc import Iterator
from typing import Any

from memwiki.publish import addresses
from memwiki.publish.outputs import Sheet
from memwiki.publish.reader import Reader
from memwiki.publish.spaces import SECTIONS, Space
from memwiki.publish.views import activity
from memwiki.publish.views.handoffs import open_handoffs
from memwiki.publish.views.link_map import link_map
from memwiki.publish.views.page import body_of
from memwiki.wiki.catalog import TROUBLED
from memwiki.wiki.entry import Entry
from memwiki_hooks.text import clean

NEWEST = "updated DESC, path"

_MOST_SESSIONS = 8
_MOST_PINNED = 12
_MOST_MONTHS = 6
_MOST_TROUBLED = 10
_MOST_OF_A_KIND = 3


def describe(reader: Reader, scope: str) -> Iterator[Sheet]:
    if (space := reader.space_at(scope)) is None:
        return
    file, counts = addresses.overview_file(scope), reader.tally(space, "kind")
    handoffs = open_handoffs(reader, space)
    knowledge = [
        (section, count, reader.select(space, section.kinds, order=NEWEST, limit=_MOST_OF_A_KIND))
        for section in SECTIONS.values()
        if not section.is_chronological
        and (count := sum(counts.get(kind, 0) for kind in section.kinds))
    ]
    context = {
        "title": space.name,
        "space": space,
        "latest": latest_of(reader, space),
        "status": _quotation(reader, status_of(reader, space), file),
        "handoff": _quotation(reader, next(iter(handoffs), None), file),
        "other_handoffs": handoffs[1:],
        "troubled": reader.select(space, where=TROUBLED, order=NEWEST, limit=_MOST_TROUBLED),
        "pinned": reader.select(space, where="pinned", order=NEWEST, limit=_MOST_PINNED),
        "knowledge": knowledge,
        "session_count": counts.get("session", 0),
        "sessions": reader.select(space, ("session",), "1", "started DESC, path", _MOST_SESSIONS),
        "calendar": activity.calendar(reader, space),
        "months": reader.select(space, ("log",), order="path DESC", limit=_MOST_MONTHS),
        "map": link_map(reader, space),
    }
    yield Sheet(file, "overview.html", context)


def status_of(reader: Reader, space: Space) -> Entry | None:
    return next(iter(reader.select(space, ("status",), order=NEWEST, limit=1)), None)


def latest_of(reader: Reader, space: Space) -> Entry | None:
    """The last page that someone worked on. Derived pages only carry the time of a rebuild."""
    is_work = "kind != 'log' AND (kind != 'handoff' OR written)"
    return next(iter(reader.select(space, where=is_work, order=NEWEST, limit=1)), None)


def _quotation(reader: Reader, entry: Entry | None, file: str) -> dict[str, Any] | None:
    if entry is None:
        return None
    page = reader.snapshot.read(entry)
    return {"entry": entry, "body": body_of(reader, entry, page, file), "text": clean(page.prose)}
