"""When pages were last read on this machine. Use keeps an old session from fading in search."""

from collections.abc import Callable
from contextlib import suppress

from memwiki.core.home import Home
from memwiki_hooks import files

_MOST_REMEMBERED = 2000


def last_used(home: Home) -> dict[str, float]:
    return files.read_json(_file(home))


def note_use(home: Home, path: str, now: float) -> None:
    """Record that a page was read. Two readers at once may lose one entry, which is harmless."""
    times = {key: at for key, at in last_used(home).items() if key != path}
    with suppress(OSError):  # reading must work on a read-only disk
        files.write_json(_file(home), dict([*times.items(), (path, now)][-_MOST_REMEMBERED:]))


def forget(home: Home, is_secret: Callable[[str], bool]) -> None:
    kept = {path: at for path, at in last_used(home).items() if not is_secret(path)}
    files.write_json(_file(home), kept)


def _file(home: Home) -> str:
    return str(home.state / "last-used.json")
