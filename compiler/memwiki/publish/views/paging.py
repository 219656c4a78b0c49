"""Cutting a long list into pages. Each knows only its neighbours, so few change with the list."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

PAGE_LENGTH = 50

_Item = TypeVar("_Item")
_FileOfNumber = Callable[[int], str]  # the first page has the number 0


@dataclass(frozen=True)
class Part(Generic[_Item]):
    items: list[_Item]
    file: str
    previous: str
    next: str


def in_order(items: list[_Item], file_of: _FileOfNumber) -> list[Part[_Item]]:
    starts = enumerate(range(0, len(items) or 1, PAGE_LENGTH), start=1)
    return _chained(
        {
            file_of(number if start else 0): items[start : start + PAGE_LENGTH]
            for number, start in starts
        }
    )


def newest_first(items: list[_Item], file_of: _FileOfNumber) -> list[Part[_Item]]:
    """`items` and the numbers start with the oldest, so a new item changes the first page only.

    That page takes the remainder as well, and is thus never nearly empty.
    """
    older = max(len(items) // PAGE_LENGTH - 1, 0)
    pages = {0: items[older * PAGE_LENGTH :]} | {
        number: items[(number - 1) * PAGE_LENGTH : number * PAGE_LENGTH]
        for number in range(older, 0, -1)
    }
    return _chained({file_of(number): page[::-1] for number, page in pages.items()})


def _chained(pages: dict[str, list[_Item]]) -> list[Part[_Item]]:
    files = ["", *pages, ""]
    return [Part(pages[file], file, files[at], files[at + 2]) for at, file in enumerate(pages)]
