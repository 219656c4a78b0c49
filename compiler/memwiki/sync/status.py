"""When the wiki last met the remote. Cheap to import."""

from pathlib import Path

from memwiki.core.home import Home
from memwiki_hooks.files import modified_ns


def last_sync(home: Home) -> float:
    """Seconds since the epoch, or 0 if never."""
    return modified_ns(str(_stamp_file(home))) / 1e9


def note_success(home: Home) -> None:
    _stamp_file(home).touch()


def _stamp_file(home: Home) -> Path:
    return home.state / "last-sync"
