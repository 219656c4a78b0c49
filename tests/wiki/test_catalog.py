"""What each turn asks of the catalogue must not read the whole project."""

import pytest

from memwiki.handoffs.offers import list_handoffs
from memwiki.publish.reader import Reader
from memwiki.publish.site import open_snapshot
from memwiki.publish.spaces import Space
from memwiki.wiki.catalog import TROUBLED

SCOPE = "projects/shop-0123abcd"


def pages_where(condition):
    space = Space("shop", (SCOPE,))
    return lambda it: Reader(it).select(space, where=condition, order="updated DESC, path", limit=9)


@pytest.mark.parametrize(
    "ask",
    [lambda it: list_handoffs(it.catalog, [SCOPE], 5), *map(pages_where, ["pinned", TROUBLED])],
    ids=["handoffs", "pinned", "troubled"],
)
def test_ten_times_the_sessions_take_no_more_steps(home, ask):
    folder = home.wiki / SCOPE / "handoffs"
    folder.mkdir(parents=True)

    def steps_among(sessions):
        for number in range(sessions):
            (folder / f"2026-01-05-codex-{number:012x}.md").write_text("# Work\n")
        steps = []
        with open_snapshot(home, home.cache) as snapshot:
            snapshot.catalog._sql.rollback()
            snapshot.catalog.rescan()
            snapshot.catalog._sql.set_progress_handler(lambda: steps.append(1), 1)
            ask(snapshot)
        return len(steps)

    few = steps_among(20)
    assert 0 < steps_among(200) <= 1.2 * few
