"""A calendar of the sessions of a project's last active weeks."""

import math
from typing import NamedTuple

from memwiki.publish.reader import Reader
from memwiki.publish.spaces import Space

WEEKS = 16

_SHADES = 4
_DAY_SECONDS = 86400
_EPOCH_WEEKDAY = 3  # 1 January 1970 was a Thursday


class Cell(NamedTuple):
    week: int
    weekday: int
    start: int
    sessions: int
    shade: int


def calendar(reader: Reader, space: Space) -> list[Cell]:
    """It ends with the last session, not today, so that an idle project's page stays as it is."""
    counts = reader.sessions_by_day(space)
    if not counts:
        return []
    last = max(counts)
    first = last - (last + _EPOCH_WEEKDAY) % 7 - 7 * (WEEKS - 1)
    shown = {day: counts.get(day, 0) for day in range(first, last + 1)}
    most = max(_SHADES, *shown.values())
    return [
        Cell(at // 7, at % 7, day * _DAY_SECONDS, count, math.ceil(_SHADES * count / most))
        for at, (day, count) in enumerate(shown.items())
    ]
