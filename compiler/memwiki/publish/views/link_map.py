"""A project's best-connected pages as an arc diagram, in which no two labels can overlap."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from memwiki.publish.reader import Label, Reader
from memwiki.publish.spaces import Space
from memwiki.wiki.catalog import Only, Order
from memwiki.wiki.kinds import KNOWLEDGE

MOST_PAGES = 18

_MOST_SOURCES = 200
_KINDS = (*KNOWLEDGE, "slot", "status", "session")


class Arc(NamedTuple):
    top: int
    rows: int
    is_continuation: bool


class LinkMap(NamedTuple):
    pages: list[Label]
    arcs: list[Arc]


def link_map(reader: Reader, space: Space) -> LinkMap:
    edges = sorted(set(_edges(reader, space)), key=repr)
    neighbours = defaultdict[Label, list[Label]](list)
    for source, target, _ in edges:
        neighbours[source].append(target)
        neighbours[target].append(source)
    rows = {label: row for row, label in enumerate(_clusters(neighbours))}
    arcs = {
        Arc(min(rows[source], rows[target]), abs(rows[source] - rows[target]), is_continuation)
        for source, target, is_continuation in edges
        if source in rows and target in rows
    }
    return LinkMap(list(rows), sorted(arcs))


def _edges(reader: Reader, space: Space) -> Iterator[tuple[Label, Label, bool]]:
    order = Order.NEWEST_SESSIONS_LAST
    for entry in reader.pages(space, _KINDS, Only.LINKING, order=order, limit=_MOST_SOURCES):
        source = Label.of(entry)
        for link in reader.catalog.links(entry.path):
            target = reader.resolve(entry.path, link)
            if target and target.kind in _KINDS and target.path != entry.path:
                yield source, Label.of(target), False
        for earlier in reader.of_session(entry.continues, "session") if entry.continues else []:
            if earlier != source:
                yield source, earlier, True


def _clusters(neighbours: dict[Label, list[Label]]) -> list[Label]:
    """Each hub followed by its neighbours, which keeps arcs short."""
    chosen: dict[Label, None] = {}
    for hub in sorted(neighbours, key=lambda label: -len(neighbours[label])):
        if len(chosen) < MOST_PAGES - 1:
            chosen |= dict.fromkeys([hub, *neighbours[hub][: MOST_PAGES // 3]])
    return list(chosen)[:MOST_PAGES]
