"""Putting anyone's text into Markdown so that it stays text, and stays easy to read raw."""

import re

from memwiki.digest.prose import LIST_MARK, without_links
from memwiki_hooks.text import one_line

_CODE_SPAN = re.compile(r"(?<![`\\])(`{1,3})(?!`).+?(?<!`)\1(?!`)")
# Markup that would hide text, load something or link somewhere.
_ACTIVE = re.compile(r"<[^\s=\d-]|\[\[|\]\(|\]:|`|&#?\w+;|%%")
_EMPHASIS = re.compile(r"\*|__|~~|\\|(?<![^\W_])_")
_EDGES = re.compile(r"([“\"(]*)(.+?)([”\".,;:!?]*)")
_BLOCK_START = re.compile(r"\A(?:[#>|=~+-]|\d+(?=[.)](?: |\Z)))")
_FENCE = re.compile(r"\s*(`{3,}|~{3,})([\w+-]*)")


def code(text: str) -> str:
    ticks = "`" * (_longest_ticks(text) + 1)
    gap = " " if "`" in text else ""
    return f"{ticks}{gap}{one_line(text)}{gap}{ticks}"


def fenced(text: str, language: str = "text") -> str:
    ticks = "`" * max(_longest_ticks(text) + 1, 3)
    return f"{ticks}{language}\n{_without_marks(text)}\n{ticks}"


def as_text(text: str, *, keep_emphasis: bool = False) -> str:
    """One line. A word that Markdown would act on is set as code, which needs no backslashes."""
    line = _without_marks(one_line(text))
    if _ACTIVE.search(line) or (not keep_emphasis and _EMPHASIS.search(line)):
        parts, position = [], 0
        for span in _CODE_SPAN.finditer(line):
            parts += [_inert(line[position : span.start()], keep_emphasis), span[0]]
            position = span.end()
        parts.append(_inert(line[position:], keep_emphasis))
        line = ""
        for part in filter(None, parts):
            # Two spans that touch would read as one longer delimiter.
            line += f" {part}" if line.endswith("`") and part[0] == "`" else part
    return _BLOCK_START.sub(lambda it: f"{it[0]}\\" if it[0].isdigit() else f"\\{it[0]}", line)


def as_label(text: str) -> str:
    """For the text of a link."""
    inline = as_text("x " + text.replace("[", "(").replace("]", ")"))  # where no block can start
    return inline[2:]


def as_body(markdown: str) -> str:
    """An agent's Markdown with its lists, tables and code, but no headings, links or HTML."""
    lines: list[str] = []
    source = iter(markdown.split("\n"))
    previous = ""
    for line in source:
        if fence := _FENCE.match(line):
            block = []
            while (inner := next(source, fence[1])).strip() != fence[1]:
                block.append(inner.removeprefix(line[: fence.start(1)]))
            kind, written = "code", fenced("\n".join(block), fence[2] or "text")
        else:
            kind, written = _body_line(line)
        # Python-Markdown needs a blank line wherever the kind of block changes.
        if lines and lines[-1] and written and (kind != previous or kind == "code"):
            lines.append("")
        if written or (lines and lines[-1]):
            lines.append(written)
        previous = kind
    return "\n".join(lines).strip()


def _body_line(line: str) -> tuple[str, str]:
    text = without_links(line.strip())
    if heading := re.match(r"#{1,6}\s+(.+)", text):
        return "heading", f"**{as_text(heading[1].replace('**', ''))}**"
    if mark := LIST_MARK.match(text):
        indent = "    " if line.startswith("  ") else ""
        bullet = mark[0].split()[0].replace(")", ".") if text[0].isdigit() else "-"
        return "list", f"{indent}{bullet} {as_text(text[mark.end() :], keep_emphasis=True)}"
    if text.startswith("|"):
        # A bar ends a cell even inside a code span.
        cells = (as_text(cell, keep_emphasis=True).removeprefix("\\") for cell in text.split("|"))
        return "table", " | ".join(cells).strip()
    is_noise = re.fullmatch(r"[-=*_]{3,}|::[\w-]+\{.*\}", text)
    return "text", "" if is_noise else as_text(text.lstrip("> "), keep_emphasis=True)


def _inert(text: str, keep_emphasis: bool) -> str:
    def word(written: str) -> str:
        is_active = _ACTIVE.search(written) or (not keep_emphasis and _EMPHASIS.search(written))
        edges = _EDGES.fullmatch(written)
        return f"{edges[1]}{code(edges[2])}{edges[3]}" if is_active and edges else written

    return " ".join(map(word, text.split(" ")))


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _without_marks(text: str) -> str:
    """Our own comment marks must not be forged by what a page quotes."""
    return text.replace("<!-- memwiki:", "<!-- memwiki ")
