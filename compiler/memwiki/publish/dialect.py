"""The Markdown that the site reads: CommonMark, with what GitHub and Obsidian add to it."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from memwiki.text.extensions import table_cells, table_row
from memwiki.wiki.links import IMAGE, WIKILINK

_WIKILINK = re.compile(f"!?{WIKILINK}")
_SCHEME = re.compile(r"(?<![A-Za-z0-9])https?\Z")
_IN_ADDRESS = r"[^\s<>()\[\]`\"“”…\u3000-\u303f\uff00-\uffef]"
_AFTER_SCHEME = re.compile(rf"://\w(?:{_IN_ADDRESS}|\({_IN_ADDRESS}*\))*")
_ROW = re.compile(r"([ \t>]*)(.*)")


def parse(text: str) -> list[Token]:
    """Few pages have footnotes, and looking for them slows every line."""
    reader = parser(footnotes="[^" in text)
    tokens = reader.parse(text)
    mended = _with_rows_that_fit(text, tokens) if "|" in text else None
    return reader.parse(mended) if mended else tokens


@cache
def parser(*, footnotes: bool = False) -> MarkdownIt:
    made = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    made.disable(["html_block", "html_inline"])
    made.inline.ruler.before("link", "wikilink", _parse_wikilink)
    # The ready-made rules also link `git@host`, and stop at every "w" of a page.
    made.inline.ruler.push("bare_address", _parse_bare_address)
    if footnotes:
        from mdit_py_plugins.footnote import footnote_plugin

        # Moving them to the end would drop those to which nothing refers.
        made.use(footnote_plugin, inline=False, move_to_end=False)
    # Addresses are judged later, as they were written.
    made.validateLink = lambda url: True  # type: ignore[method-assign]
    made.normalizeLink = made.normalizeLinkText = lambda url: url  # type: ignore[method-assign, assignment]
    return made


def _parse_wikilink(state: StateInline, silent: bool) -> bool:
    """An embedded page or image, `![[name]]`, is only referred to."""
    found = _WIKILINK.match(state.src, state.pos, state.posMax)
    if not found or state.linkLevel:
        return False
    if not silent:
        target = found[0].removeprefix("!")[2:-2].partition("|")[0]
        label = found[2] or target.removeprefix("#")
        is_image = found[0][0] == "!" and IMAGE.search(target)
        state.push("link_open", "a", 1).meta = {"wikilink": target}
        state.push("text", "", 0).content = f"[image: {target}]" if is_image else label
        state.push("link_close", "a", -1)
    state.pos = found.end()
    return True


def _parse_bare_address(state: StateInline, silent: bool) -> bool:
    """The parser stops at the colon, with the scheme already among its pending text."""
    if silent or state.linkLevel or not state.src.startswith("://", state.pos):
        return False
    scheme = _SCHEME.search(state.pending[-6:])
    found = _AFTER_SCHEME.match(state.src, state.pos, state.posMax)
    is_cut_or_redacted = found and state.src.startswith(("…", "[REDACTED"), found.end())
    if not scheme or not found or is_cut_or_redacted:
        return False
    rest = found[0].rstrip(".,;:!?*_~'’")
    state.pending = state.pending.removesuffix(scheme[0])
    state.push("link_open", "a", 1).attrs = {"href": scheme[0] + rest}
    state.push("text", "", 0).content = scheme[0] + rest
    state.push("link_close", "a", -1)
    state.pos += len(rest)
    return True


def _with_rows_that_fit(text: str, tokens: list[Token]) -> str | None:
    """A table drops the cells that its head has no column for. None if it has dropped none."""
    lines, columns, is_mended = re.split(r"\r\n?|\n", text), 0, False
    for token in tokens:
        if token.type == "table_open":
            columns = 0
        elif token.type == "th_open":
            columns += 1
        elif token.type == "tr_open" and columns and token.map:
            margin, row = _ROW.findall(lines[token.map[0]])[0]
            if row.strip().removeprefix("|").removesuffix("|").count("|") >= columns:
                cells = table_cells(row)
                last = " | ".join(cells[columns - 1 :])
                lines[token.map[0]] = margin + table_row([*cells[: columns - 1], last])
                is_mended = True
    return "\n".join(lines) if is_mended else None
