"""Markdown as plain sentences."""

import re

from memwiki.text.cutting import LIST_MARK, blocks, split_sentences, without_links
from memwiki_hooks.text import one_line

_NOT_PROSE = re.compile(
    r"#{1,6} |\||[-=*_]{3,}$|::[\w-]+\{|</?[\w-]+>$"
)  # headings, tables, rules, directives
_DECORATION = re.compile("[\u2600-\u27bf\u2b50\ufe0f\U0001f300-\U0001faff] ?")
_EMPHASIS = re.compile(
    r"(`[^`]*`)|(?<![\w*/])(\*{1,2})(?=[\w`\"“#])([^*]{1,300}?)(?<=\S)\2(?![\w*])"
)


def sentences(markdown: str) -> list[str]:
    """Those of its paragraphs and list items."""
    prose = (block for block in blocks(markdown) if not block.lstrip().startswith(("```", "~~~")))
    lines = (line.strip() for block in prose for line in block.split("\n"))
    kept = (
        plain(LIST_MARK.sub("", line, count=1) if LIST_MARK.match(line) else line)
        for line in lines
        if not _NOT_PROSE.match(line)
    )
    return [part for line in kept for part in split_sentences(line) if any(map(str.isalpha, part))]


def plain(line: str) -> str:
    """One line without links, emphasis and emoji. Code spans stay."""
    text = without_links(line.lstrip("> "))
    text = text if text.isascii() else _DECORATION.sub("", text)
    if "*" in text:
        text = _EMPHASIS.sub(lambda match: match[1] or match[3], text)
    return one_line(text)
