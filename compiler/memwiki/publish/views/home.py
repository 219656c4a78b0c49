"""The site's front page: every project, and what needs attention."""

from collections.abc import Iterator
from typing import Any

from memwiki.publish import addresses
from memwiki.publish.outputs import Sheet
from memwiki.publish.reader import Reader
from memwiki.publish.views import paging
from memwiki.publish.views.overview import CARD
from memwiki.wiki.catalog import Only, Order

_MOST_TROUBLED = 20


def sheets(reader: Reader, subject: str) -> Iterator[Sheet]:
    """Each overview has left its project's card, so no project is looked at again here."""
    reader.needs |= {"pages", "health", "day"}
    stored = ((space, reader.snapshot.state.recall(CARD, space.scope)) for space in reader.spaces())
    cards = [{"space": space, **card} for space, card in stored if card]
    cards.sort(key=lambda card: (card["space"].is_global, -card["active"]))
    for part in paging.in_order(cards, addresses.home_file):
        context = {"title": "Projects", "part": part}
        yield Sheet(
            part.file, "home.html", context if part.previous else context | _worries(reader)
        )


def _worries(reader: Reader) -> dict[str, Any]:
    troubled = reader.catalog.pages(None, None, Only.TROUBLED, order=Order.NEWEST)
    troubled = [entry for entry in troubled if entry.kind != "index"]
    return {
        "problems": reader.snapshot.problems,
        "proposals": reader.snapshot.proposals,
        "troubled": [(entry, reader.space(entry.scope)) for entry in troubled[:_MOST_TROUBLED]],
        "troubled_count": len(troubled),
    }
