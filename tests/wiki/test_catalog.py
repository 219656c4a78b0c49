"""What each turn asks of the catalogue must not read the whole project."""

import os

import pytest

from memwiki.handoffs.offers import list_handoffs
from memwiki.publish.reader import Reader
from memwiki.publish.site import open_snapshot
from memwiki.publish.spaces import Space
from memwiki.wiki.catalog import Only, Order
from memwiki.wiki.kinds import LISTED

SCOPE = "projects/shop-0123abcd"


def pages_where(condition):
    space = Space("shop", (SCOPE,))
    return lambda snapshot: Reader(snapshot).pages(
        space, LISTED, condition, order=Order.NEWEST, limit=9
    )


@pytest.mark.parametrize(
    "ask",
    [
        lambda snapshot: list_handoffs(snapshot.catalog, [SCOPE], 5),
        *map(pages_where, [Only.PINNED, Only.TROUBLED]),
    ],
    ids=["handoffs", "pinned", "troubled"],
)
def test_ten_times_the_sessions_take_no_more_steps(home, ask):
    folder = home.wiki / SCOPE / "handoffs"
    folder.mkdir(parents=True)

    def steps_among(sessions):
        for number in range(sessions):
            (file := folder / f"2026-01-05-codex-{number:012x}.md").write_text("# Work\n")
            os.utime(file, (10**9 + number,) * 2)  # pages of the same moment would all be sorted
        steps = []
        with open_snapshot(home, home.cache) as snapshot:
            snapshot.catalog._sql.rollback()
            snapshot.catalog.rescan()
            snapshot.catalog._sql.set_progress_handler(lambda: steps.append(1), 1)
            ask(snapshot)
        return len(steps)

    few = steps_among(20)
    assert 0 < steps_among(200) <= 1.2 * few
