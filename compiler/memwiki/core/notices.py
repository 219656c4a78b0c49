"""Remarks for whoever runs a command, from layers that otherwise print nothing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

_listeners: list[Callable[[str], None]] = []


def notify(line: str) -> None:
    for listener in _listeners[-1:]:
        listener(line)


@contextmanager
def showing_notices(show: Callable[[str], None]) -> Iterator[None]:
    """Pass each different notice to `show` once, and to no earlier listener."""
    _listeners.append(cache(show))
    try:
        yield
    finally:
        _listeners.pop()
