"""A page's Markdown as HTML that can do nothing.

Agents write CommonMark (lists straight after a line of prose, fences inside lists), which MkDocs'
own parser misreads. Three guards overlap: this parser knows no raw HTML and checks each address,
nh3 keeps only the tags below, and the page's Content-Security-Policy stops what is left.
"""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import nh3
from markdown_it.token import Token
from markupsafe import Markup

from memwiki.publish import dialect
from memwiki.text.extensions import CALLOUT, TASK_BOX, box_of
from memwiki.text.terms import slug
from memwiki.wiki.links import Link, markdown_link, wikilink

# Parsing takes about a second for this much, and nobody reads such a page for its formatting.
LARGEST_FORMATTED = 500_000

_OUTSIDE = re.compile(r"(?i)https?://[^\s/]|mailto:")
_WARNINGS = ("warning", "caution", "danger", "error", "failure", "bug")
_VERDICT = re.compile(r":? (passed|failed)\b")
_CLEANER = nh3.Cleaner(
    tags={
        *"a blockquote br code em h1 h2 h3 h4 h5 h6 hr li ol p pre s span strong ul".split(),
        *"div section sup table tbody td th thead tr".split(),
    },
    attributes={
        "*": {"class", "title"},
        "a": {"href"},
        "ol": {"start"},
        **{tag: {"id"} for tag in ("div", "h1", "h2", "h3", "h4", "h5", "h6")},
    },
    url_schemes={"http", "https", "mailto"},
    link_rel=None,
)


class Heading(NamedTuple):
    level: int
    anchor: str
    text: str


@dataclass(frozen=True)
class Body:
    html: Markup
    headings: list[Heading] = field(default_factory=list)
    problem: str = ""


@dataclass(frozen=True)
class Setting:
    """Where the text comes from, and how it is shown."""

    path: str
    locate: Callable[[Link], str | None]  # the address of a page of the wiki, if it exists
    title: str = ""  # a first heading that repeats it is left out
    top_level: int = 2
    anchor_prefix: str = ""


def render(text: str, setting: Setting) -> Body:
    """Text that cannot be formatted is shown as it is, with the reason."""
    if len(text) > LARGEST_FORMATTED:
        return _verbatim(text, f"It has more than {LARGEST_FORMATTED:,} characters. Split it.")
    parser = dialect.parser()
    try:
        tokens = _without_title(dialect.parse(text), setting.title)
        headings = _arrange_headings(tokens, setting)
        _decorate(tokens, setting)
        parts = _in_sections(tokens, f"h{setting.top_level}")
        html = _CLEANER.clean(parser.renderer.render(parts, parser.options, {}))
    except Exception as error:  # one odd page must not stop the site
        return _verbatim(text, f"Its Markdown could not be parsed ({type(error).__name__}).")
    return Body(Markup(html), headings)


def inline(summary: str) -> Markup:
    """One line of Markdown with its code spans kept, and its links and escapes as plain text."""
    parts = dialect.parser().parseInline(summary)[0].children or []
    code = Markup("<code>{}</code>")
    return Markup().join(
        code.format(part.content) if part.type == "code_inline" else part.content for part in parts
    )


def _verbatim(text: str, problem: str) -> Body:
    return Body(Markup("<pre><code>{}</code></pre>").format(text), problem=problem)


def _without_title(tokens: list[Token], title: str) -> list[Token]:
    repeats_title = tokens and tokens[0].tag == "h1" and slug(tokens[1].content) == slug(title)
    return tokens[3:] if title and repeats_title else tokens


def _arrange_headings(tokens: list[Token], setting: Setting) -> list[Heading]:
    """Give each heading an anchor, and a level that fits below the page's own, without gaps."""
    headings, above, seen = [], list[str](), Counter[str]()
    for at, opening in enumerate(tokens):
        if opening.type == "heading_open":
            above = [*(tag for tag in above if tag < opening.tag), opening.tag]
            level = min(setting.top_level + len(above) - 1, 6)
            text = "".join(part.content for part in tokens[at + 1].children or [])
            name = slug(text) or "section"
            seen[name] += 1
            anchor = setting.anchor_prefix + name + (f"_{seen[name]}" if seen[name] > 1 else "")
            opening.tag = tokens[at + 2].tag = f"h{level}"
            opening.attrSet("id", anchor)
            headings.append(Heading(level, anchor, text))
    return headings


def _in_sections(tokens: list[Token], heading: str) -> list[Token]:
    """Wrap each main heading with what follows it, so that styles can lay the parts out."""
    parts: list[Token] = []
    closing: list[Token] = []
    for token in tokens:
        is_main = token.tag == heading and token.level == 0
        if is_main and token.nesting == 1:
            parts += [*closing, Token("section_open", "section", 1), token]
            closing = [Token("div_close", "div", -1), Token("section_close", "section", -1)]
        else:
            parts += [token, Token("div_open", "div", 1)] if is_main else [token]
    return parts + closing


def _decorate(tokens: list[Token], setting: Setting) -> None:
    for at, token in enumerate(tokens):
        if token.type == "fence":
            token.info = ""  # it would become a class
        elif alignment := token.attrs.get("style"):
            token.attrs = {"class": f"mw-{str(alignment).removeprefix('text-align:')}"}
        elif token.type.startswith("footnote_reference_"):
            token.tag, token.block = "div", True
            if token.nesting == 1:
                label = token.meta["label"]
                anchor = _footnote_anchor(label, setting)
                token.attrs = {"class": "mw-footnote", "id": anchor, "title": label}
        elif token.children:
            if tokens[at - 2].type == "list_item_open":
                _mark_item(tokens[at - 2], token.children)
            elif tokens[at - 2].type == "blockquote_open":
                _mark_callout(tokens[at - 2], token.children)
            token.children = [
                part for child in token.children for part in _as_shown(child, setting)
            ]
            _aim_links(token.children, setting)


def _mark_callout(quote: Token, parts: list[Token]) -> None:
    if parts[0].type == "text" and (mark := CALLOUT.match(parts[0].content)):
        is_warning = mark[1].lower() in _WARNINGS
        quote.attrSet("class", "mw-callout mw-caution" if is_warning else "mw-callout")
        end = next((at for at, part in enumerate(parts) if part.type == "softbreak"), len(parts))
        title = parts[0].content[mark.end() :]
        parts[0].content = mark[1].capitalize() + (f": {title}" if title or end > 1 else "")
        opening = Token("span_open", "span", 1, attrs={"class": "mw-callout-title"})
        parts[:end] = [opening, *parts[:end], Token("span_close", "span", -1)]


def _mark_item(item: Token, parts: list[Token]) -> None:
    """Show a task's box, and the verdict of a check."""
    for command, after in pairwise(parts[:3]):
        if command.type == "code_inline" and (verdict := _VERDICT.match(after.content)):
            item.attrSet("class", f"mw-{verdict[1]}")
    if parts[0].type == "text" and (box := TASK_BOX.match(parts[0].content)):
        item.attrSet("class", "mw-task")
        parts[0].content = parts[0].content[box.end() :]
        parts[:0] = _element("span", box_of(box), {"class": "mw-box"})


def _aim_links(parts: list[Token], setting: Setting) -> None:
    opened: list[Token] = []
    for part in parts:
        if part.type == "link_open":
            _aim(part, setting)
            opened.append(part)
        elif part.type == "link_close":
            part.tag = opened.pop().tag


def _as_shown(token: Token, setting: Setting) -> list[Token]:
    """An image becomes a link to it: loading one would tell its host who reads the page."""
    if token.type == "image":
        return [
            Token("link_open", "a", 1, attrs={"href": token.attrs["src"]}),
            Token("text", "", 0, content=f"[image: {token.content or token.attrs['src']}]"),
            Token("link_close", "a", -1),
        ]
    if token.type == "footnote_ref":
        label = token.meta["label"]
        link = _element("a", f"[{label}]", {"href": f"#{_footnote_anchor(label, setting)}"})
        return [Token("sup_open", "sup", 1), *link, Token("sup_close", "sup", -1)]
    return [token]


def _element(tag: str, text: str, attributes: dict[str, str | int | float]) -> list[Token]:
    opening = Token(f"{tag}_open", tag, 1, attrs=attributes)
    return [opening, Token("text", "", 0, content=text), Token(f"{tag}_close", tag, -1)]


def _footnote_anchor(label: str, setting: Setting) -> str:
    """No heading's anchor has two underscores in a row."""
    return f"{setting.anchor_prefix}note__{slug(label)}"


def _aim(opening: Token, setting: Setting) -> None:
    """Point a link at a page, a heading or the web. Anything else is left as text."""
    written = str(opening.meta.get("wikilink") or opening.attrGet("href") or "")
    target, _, fragment = written.partition("#")
    link = wikilink(target) if opening.meta else markdown_link(setting.path, written)
    if link and (address := setting.locate(link)):
        opening.attrs = {"href": address + (f"#{slug(fragment)}" if fragment else "")}
    elif link:
        opening.tag, opening.attrs = "span", {"class": "mw-missing", "title": f"No page {target}"}
    elif fragment and not target:
        opening.attrs = {"href": f"#{setting.anchor_prefix}{slug(fragment)}"}
    elif _OUTSIDE.match(written):
        opening.attrs = {"href": written, "class": "mw-outside"}
    else:
        opening.tag, opening.attrs = "span", {"class": "mw-unlinked", "title": written}
