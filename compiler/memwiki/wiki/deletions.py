"""Which files a memwiki command has deleted, so that sync can tell them from an accident."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from memwiki.core.files import write_atomically
from memwiki_hooks.files import names_in

# Hidden, so that it is not synced. It holds hashes, so that a purge need not look here.
_FOLDER = ".deleted-on-purpose"


def tag_of(path: str) -> str:
    return hashlib.sha256(path.encode("utf-8", "replace")).hexdigest()[:16]


def announce(wiki: Path, path: str) -> None:
    """Note that a file is about to be deleted on purpose."""
    write_atomically(wiki / _FOLDER / tag_of(path), b"")


def announced(wiki: Path) -> set[str]:
    """The tags of the announced paths."""
    return {name for name in names_in(str(wiki / _FOLDER)) if not name.startswith(".")}


def withdraw(wiki: Path, tags: Iterable[str]) -> None:
    for tag in tags:
        (wiki / _FOLDER / tag).unlink(missing_ok=True)
