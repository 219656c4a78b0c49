"""The site's front page: every project, and what needs attention."""

from collections.abc import Iterator
from typing import NamedTuple

from memwiki.publish import addresses
from memwiki.publish.outputs import Sheet
from memwiki.publish.reader import Reader
from memwiki.publish.spaces import Space
from memwiki.publish.views.handoffs import open_handoffs
from memwiki.publish.views.overview import NEWEST, latest_of, status_of
from memwiki.wiki.catalog import TROUBLED
from memwiki.wiki.entry import Entry

_MOST_TROUBLED = 20


class Card(NamedTuple):
    space: Space
    latest: Entry | None
    status: Entry | None
    handoffs: list[Entry]
    counts: dict[str, int]


def describe(reader: Reader, subject: str) -> Iterator[Sheet]:
    reader.needs |= {"pages", "health"}
    cards = [_card(reader, space) for space in reader.spaces()]
    cards.sort(key=lambda card: (card.space.is_global, -card.latest.updated if card.latest else 0))
    troubled = [
        entry for entry in reader.catalog.select(TROUBLED, order=NEWEST) if entry.kind != "index"
    ]
    context = {
        "title": "Projects",
        "cards": [card for card in cards if card.latest or not card.space.is_global],
        "problems": reader.snapshot.problems,
        "troubled": [(entry, reader.space(entry.scope)) for entry in troubled[:_MOST_TROUBLED]],
        "troubled_count": len(troubled),
    }
    yield Sheet(addresses.HOME, "home.html", context)


def _card(reader: Reader, space: Space) -> Card:
    return Card(
        space,
        latest=latest_of(reader, space),
        status=status_of(reader, space),
        handoffs=open_handoffs(reader, space),
        counts=reader.tally(space, "kind"),
    )
