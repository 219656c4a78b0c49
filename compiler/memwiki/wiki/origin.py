"""Whose page a file is, whatever it is called now.

A session's page and handoffs are first named after the session, and note that name in their front
matter. It is their identity: no rename, move or copy changes it.
"""

import re
from contextlib import suppress
from pathlib import Path

from memwiki.core.errors import MemwikiError
from memwiki.core.times import day, parse_time
from memwiki.wiki import layout
from memwiki.wiki.pages import Page, read_page
from memwiki_hooks.spool import session_key

ORIGIN = "origin"
_BYLINE_LINK = re.compile(r"(?m)^[^#\n].* \[Whole session\]\(\S*/([^/\s]+\.md)\)$")


def origin_of(path: str, page: Page) -> str:
    """The path within the project that a session's page or handoff first had. Else nothing."""
    names = (page.text(ORIGIN), _implied(page), layout.split(path)[1])
    return next((name for name in names if layout.session_key_in(name)), "")


def origin_at(wiki: Path, path: str) -> str:
    """Read a file's origin. That of a missing or unreadable file is taken from its name."""
    with suppress(OSError, MemwikiError):
        return origin_of(path, read_page(wiki / path))
    return origin_of(path, Page("", "", {}))


def session_of(path: str, page: Page) -> str:
    return layout.session_key_in(origin_of(path, page))


def _implied(page: Page) -> str:
    """Infer the origin of a page from memwiki 0.1, which recorded none."""
    if "memwiki" not in page.entries:
        return ""
    if "derived" in page.entries:
        return layout.split(page.text("path"))[1]
    if page.text("session") and (started := parse_time(page.text("started"))):
        key = session_key(page.text("agent"), page.text("session"))
        return layout.session_page("", day(started), key).lstrip("/")
    link = _BYLINE_LINK.search(page.body) if "asked" in page.entries else None
    return f"handoffs/{link[1]}" if link else ""
