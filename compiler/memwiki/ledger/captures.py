"""When each agent's hooks last recorded something."""

import os
from contextlib import suppress

from memwiki.core.errors import NewerFormatError
from memwiki.core.home import Home
from memwiki_hooks import files, spool

_NEWEST_WAITING = 100


def note_capture(home: Home, agent: str, at: float) -> None:
    mark = home.state / "last-capture" / agent
    if files.modified_ns(str(mark)) / 1e9 < at:
        files.make_folder(str(mark.parent))
        mark.touch()
        os.utime(mark, (at, at))


def last_captures(home: Home) -> dict[str, float]:
    """Compiled or not."""
    folder = home.state / "last-capture"
    times = {
        name: files.modified_ns(str(folder / name)) / 1e9 for name in files.names_in(str(folder))
    }
    for name in spool.pending(str(home))[-_NEWEST_WAITING:]:
        from memwiki.ledger.intake import read_observation  # slow to import, and seldom needed

        with suppress(ValueError, RecursionError, NewerFormatError):
            observation = read_observation(f"{spool.folder(str(home))}/{name}")
            times[observation["agent"]] = observation["at"]
    return times
