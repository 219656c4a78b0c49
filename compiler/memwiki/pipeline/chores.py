"""Work whose cost follows the size of the data folder, and which is therefore done seldom."""

import time

from memwiki.core import locks
from memwiki.core.home import Home
from memwiki.ledger.intake import sweep_drafts
from memwiki.ledger.store import compress_if_idle
from memwiki_hooks import files
from memwiki_hooks.briefing import memory_folder

_TIDY_SECONDS = 86400
_SESSION_MEMORY_SECONDS = 30 * 86400


def is_due(home: Home, chore: str, seconds: float) -> bool:
    """Whether it was last done `seconds` ago, or the clock has been set back by as much."""
    return abs(time.time() - files.modified_ns(str(home.state / f"last-{chore}")) / 1e9) >= seconds


def mark_done(home: Home, chore: str) -> None:
    files.make_folder(str(home.state))
    (home.state / f"last-{chore}").touch()


def tidy_if_due(home: Home) -> None:
    """Compress idle ledgers, and remove what hooks no longer need."""
    if not is_due(home, "tidy", _TIDY_SECONDS):
        return
    mark_done(home, "tidy")
    sweep_drafts(home)
    for ledger in home.ledger.glob("*.jsonl"):
        with locks.holding(home, locks.INGEST):
            compress_if_idle(ledger, time.time())
    folder = memory_folder(str(home))
    for path in (f"{folder}/{name}" for name in files.names_in(folder)):
        if files.modified_ns(path) / 1e9 < time.time() - _SESSION_MEMORY_SECONDS:
            files.remove(path)
