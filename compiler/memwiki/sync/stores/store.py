"""The four requests that sync makes of a bucket or a folder. None of them is conditional."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple, Protocol, TypeVar

from memwiki.core.errors import MemwikiError

PARALLEL_REQUESTS = 16
BINARY = "application/octet-stream"

# Told what is being done, how many steps are finished, and how many there are.
Progress = Callable[[str, int, int], None]

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


class Listed(NamedTuple):
    name: str  # relative to the listed folder
    size: int
    modified: float  # by the store's clock
    tag: str  # the content's MD5 on most stores, but not on all


class WriteDeniedError(MemwikiError):
    """The store answers, but will not let us change it."""


class UnusableKeyError(MemwikiError):
    """The store cannot hold this name, for example because a folder has it."""


class Store(Protocol):
    # For how many seconds an object may be missing although one written after it has arrived.
    lag: float

    def list(self, folder: str, *, after: str = "", most: int = 0) -> list[Listed]:
        """All below `folder`; or, given `most`, that many of its own files that follow `after`."""

    def get(self, key: str, limit: int) -> bytes | None:
        """None if there is no such object, or it is larger than `limit`."""

    def put(self, key: str, content: bytes, content_type: str = BINARY) -> None: ...

    def delete(self, key: str) -> None: ...


def tag_of(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()


def no_progress(_doing: str, _done: int, _total: int) -> None:
    pass


def in_parallel(request: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """Results in order. Draws items only as needed, so that memory stays bounded."""
    running: deque[Future[_Result]] = deque()
    with ThreadPoolExecutor(PARALLEL_REQUESTS) as pool:
        for item in items:
            running.append(pool.submit(request, item))
            if len(running) == PARALLEL_REQUESTS:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def delete_all(store: Store, keys: Iterable[str]) -> None:
    deque(in_parallel(store.delete, keys), maxlen=0)
