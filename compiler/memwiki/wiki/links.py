"""The links in a page's Markdown: `[text](path.md)` and `[[wikilinks]]`, outside code."""

import posixpath
import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from memwiki.text.terms import slug

# The page's name is empty in `[[#Heading]]`.
WIKILINK = (
    r"\[\[(?!#?[|\]])([^\[\]|#\n]{0,200})(?:#[^\[\]|\n]{0,200})?(?:\|([^\[\]\n]{1,200}))?\]\]"
)
IMAGE = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|avif|bmp)\Z")
_OTHER_ATTACHMENT = re.compile(r"(?i)\.(?:pdf|mp[34]|m4a|wav|ogg|webm|mov|canvas)\Z")
_MARKDOWN_LINK = r"\]\((?:<([^<>\n]{1,400})>|([^\s()]{1,400}))(?: \"[^\"\n]{0,200}\")?\)"
_CODE = re.compile(r"(?ms)^ {0,3}(`{3,}+|~{3,}+).*?(?:^ {0,3}\1|\Z)|(`++)[^\n]{1,500}?\2")
_LINK = re.compile(f"{WIKILINK}|{_MARKDOWN_LINK}")
_SCHEME = re.compile(r"[A-Za-z][\w+.-]*:|/")


class Link(NamedTuple):
    """A Markdown link names a path. A wikilink names a page, which `Catalog.resolve` looks up."""

    written: str
    path: str = ""
    name: str = ""


def links_in(source: str, body: str) -> list[Link]:
    if "[[" not in body and "](" not in body:
        return []
    found = (
        wikilink(page) if page else markdown_link(source, bracketed or bare)
        for page, _, bracketed, bare in _LINK.findall(_CODE.sub("", body))
    )
    return list(dict.fromkeys(link for link in found if link))


def wikilink(written: str) -> Link | None:
    """Parse a wikilink's target. None for a heading of this page, or a file that is no page."""
    if IMAGE.search(written) or _OTHER_ATTACHMENT.search(written):
        return None
    name = slug(written.strip().removesuffix(".md").rpartition("/")[2])
    return Link(written.strip(), name=name) if name else None


def markdown_link(source: str, written: str) -> Link | None:
    """Parse a Markdown link's target. None for a URL, an anchor, or a file that is no page."""
    target = unquote(written.partition("#")[0])
    if _SCHEME.match(written) or not target.lower().endswith(".md"):
        return None
    return Link(written, path=posixpath.normpath(posixpath.join(posixpath.dirname(source), target)))


def retarget(body: str, old: str, new: str) -> str:
    """Point the links to `old` at `new`, leaving code as it is."""
    link = rf"(?P<opener>\]\(<?|\[\[){re.escape(old)}(?=[#)>|\] ])"

    def changed(found: re.Match[str]) -> str:
        return found["opener"] + new if found["opener"] else found[0]

    return re.sub(f"{_CODE.pattern}|{link}", changed, body)


def relative(source: str, target: str) -> str:
    """How the page `source` spells a link to `target`."""
    return quote(posixpath.relpath(f"/{target}", f"/{posixpath.dirname(source)}"))
