"""A page of the wiki, with what is known about it and the pages around it."""

import re
from collections.abc import Iterator

from memwiki.publish import addresses, markup
from memwiki.publish.outputs import Sheet
from memwiki.publish.reader import Label, Reader
from memwiki.publish.spaces import SECTION_OF_KIND
from memwiki.wiki.entry import Entry
from memwiki.wiki.links import Link
from memwiki.wiki.pages import Page
from memwiki_hooks.text import clean

MOST_BACKLINKS = 40
MOST_RELATED = 5

_MOST_TAGS = 12
_CONFLICT_LINE = re.compile(r"(?m)^<!-- memwiki:conflict\b(.*?)-->$")


def describe(reader: Reader, path: str) -> Iterator[Sheet]:
    entry = reader.catalog.get(path)
    if entry is None or entry.kind == "index":
        return
    file, page = addresses.page_file(path), reader.snapshot.read(entry)
    body = body_of(reader, entry, page, shown_in=file)
    backlinks = reader.backlinks(entry)
    related = [label for label in reader.related(entry) if label not in backlinks]
    context = {
        "title": entry.title,
        "space": reader.space(entry.scope),
        "section": SECTION_OF_KIND[entry.kind],
        "entry": entry,
        "body": body,
        "problem": entry.problem or body.problem,
        "tags": [clean(tag)[:40] for tag in page.texts("tags")[:_MOST_TAGS]],
        "source": "" if body.problem else source_of(page),
        "objections": _objections(reader, entry),
        "backlinks": backlinks[-MOST_BACKLINKS:],
        "backlink_count": len(backlinks),
        "related": related[:MOST_RELATED],
        "thread": _thread(reader, entry),
    }
    yield Sheet(file, "page.html", context, failed=bool(context["problem"]))


def body_of(reader: Reader, entry: Entry, page: Page, shown_in: str) -> markup.Body:
    """The page's text as HTML, on its own page or quoted below a heading of another."""

    def locate(link: Link) -> str | None:
        target = reader.resolve(entry.path, link)
        return target and addresses.href(shown_in, reader.file_of(target))

    is_quoted = shown_in != addresses.page_file(entry.path)
    setting = markup.Setting(
        entry.path,
        locate,
        title=entry.title,
        top_level=3 if is_quoted else 2,
        anchor_prefix=f"{entry.kind}_" if is_quoted else "",
    )
    return markup.render(
        _CONFLICT_LINE.sub(r"\n---\n**Conflict:**\1\n", clean(page.prose)), setting
    )


def source_of(page: Page) -> str:
    return clean(f"---\n{page.front_matter}---\n{page.body}" if page.front_matter else page.body)


def _objections(reader: Reader, entry: Entry) -> list[str]:
    """Why the page was called stale or wrong."""
    records = reader.catalog.records(entry.path) if entry.flag else []
    current = (record for record in records if record.version == entry.version)
    return [record.text for record in current if record.event in ("stale", "wrong") and record.text]


def _thread(reader: Reader, entry: Entry) -> dict[str, list[Label]]:
    if entry.kind == "handoff" and entry.session:
        return {"Session": reader.of_session(entry.session, "session")}
    if entry.kind != "session" or not entry.session:
        return {}
    return {
        "Continues": reader.of_session(entry.continues, "session") if entry.continues else [],
        "Continued by": reader.continuations(entry.session),
        "Handoff": reader.of_session(entry.session, "handoff"),
    }
