"""The headed sections of a Markdown text."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

_HEADING_OR_CODE = re.compile(
    r"(?m)^ {0,3}(?P<fence>`{3,}+|~{3,}+)(?s:.*?)(?:^ {0,3}(?P=fence)|\Z)"
    r"|^(?P<level>#{1,6})[ \t]+(?P<title>.+)"
)


class Span(NamedTuple):
    title: str
    level: int
    start: int  # of the heading
    content: int
    end: int  # of the section, with its subsections


def spans(text: str) -> Iterator[Span]:
    headings = [found for found in _HEADING_OR_CODE.finditer(text) if found["level"]]
    for index, heading in enumerate(headings):
        level = len(heading["level"])
        following = (headings[at] for at in range(index + 1, len(headings)))
        end = next(
            (later.start() for later in following if len(later["level"]) <= level), len(text)
        )
        title = heading["title"].strip()
        title = title.rstrip("#").rstrip() if title.rstrip("#").endswith(" ") else title
        yield Span(title, level, heading.start(), heading.end(), end)


def excerpt(text: str, titles: Iterable[str]) -> dict[str, str]:
    """The content of the first section of each of these titles, in their order."""
    found = {span.title: text[span.content : span.end].strip() for span in [*spans(text)][::-1]}
    return {str(title): found[title] for title in titles if found.get(title)}
