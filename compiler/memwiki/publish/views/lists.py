"""A project's pages of one section, cut into pages of bounded length."""

from collections.abc import Iterator

from memwiki.core.times import day
from memwiki.publish import addresses
from memwiki.publish.outputs import Sheet
from memwiki.publish.reader import Reader
from memwiki.publish.spaces import SECTIONS, Section
from memwiki.wiki import layout
from memwiki.wiki.entry import Entry

PAGE_LENGTH = 50

# The log's months are named after their date, and are rewritten long after it.
_TIME_ORDER = {"log": "path"}


def describe(reader: Reader, subject: str) -> Iterator[Sheet]:
    scope, _, folder = subject.rpartition("/")
    if (space := reader.space_at(scope)) is None:
        return
    section = SECTIONS[folder]
    order = (
        _TIME_ORDER.get(folder, "started, path") if section.is_chronological else "title_name, path"
    )
    entries = reader.select(space, section.kinds, order=order)
    entries = [entry for entry in entries if not entry.path.endswith(layout.LATEST_HANDOFF)]
    parts = _newest_first(entries) if section.is_chronological else _in_order(entries)
    files = [addresses.list_file(scope, folder, number) for number in parts]
    for at, part in enumerate(parts.values()):
        context: dict[str, object] = {
            "title": section.title,
            "space": space,
            "section": section,
            "entries": part,
            "previous": files[at - 1] if at else "",
            "next": files[at + 1] if at + 1 < len(files) else "",
        }
        if at == 0:
            # Only the first page knows of the whole, so that the others need not change with it.
            spans = (_span(section, other) for other in parts.values() if other)
            context |= {"total": len(entries), "spans": list(zip(files, spans, strict=False))}
        yield Sheet(files[at], "list.html", context)


def _in_order(entries: list[Entry]) -> dict[int, list[Entry]]:
    starts = range(0, len(entries) or 1, PAGE_LENGTH)
    return {at and at + 1: entries[start : start + PAGE_LENGTH] for at, start in enumerate(starts)}


def _newest_first(entries: list[Entry]) -> dict[int, list[Entry]]:
    """Numbers count from the oldest, so a new entry changes the first page and no other.

    The first page takes the remainder as well, and is thus never nearly empty.
    """
    older = max(len(entries) // PAGE_LENGTH - 1, 0)
    parts = {0: entries[older * PAGE_LENGTH :]} | {
        number: entries[(number - 1) * PAGE_LENGTH : number * PAGE_LENGTH]
        for number in range(older, 0, -1)
    }
    return {number: part[::-1] for number, part in parts.items()}


def _span(section: Section, part: list[Entry]) -> str:
    if section.is_chronological:
        return f"{day(part[-1].started)} to {day(part[0].started)}"
    return f"{part[0].title[:24]} … {part[-1].title[:24]}"
