"""An agent's Markdown as whole sentences that can stand alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from memwiki.sessions import cues
from memwiki.text.cutting import LIST_MARK, shorten, without_links
from memwiki_hooks.text import GAP, one_line

_LONGEST_LIST = 330
_LONGEST_INLINE_CODE = 130

_HEADING = re.compile(r"#{1,6}\s+(.*)|(?:\d\. )?\W{0,3}\*\*([^*]{1,60}[^*.!])\*\*:?")
_NOT_PROSE = re.compile(r"\||[-=*_]{3,}$|::[\w-]+\{|</?[\w-]+>$")  # tables, rules, directives
_DECORATION = re.compile("[\u2600-\u27bf\u2b50\ufe0f\U0001f300-\U0001faff] ?")
_EMPHASIS = re.compile(
    r"(`[^`]*`)|(?<![\w*/])(\*{1,2})(?=[\w`\"“#])([^*]{1,300}?)(?<=\S)\2(?![\w*])"
)
_SENTENCE_END = re.compile(r"`[^`]*`|(?P<end>[.!?](?:[\"”')](?! [a-z]))?(?= )|[。！？])")
_ABBREVIATION = re.compile(
    r"(?i)(?:\b(?:e\.g|i\.e|vs|etc|cf|approx|z\. ?b|bzw|"
    r"inkl|exkl|zzgl|ggf|usw|evtl|bspw|vgl|sog|nr|d\.h|ca|\w)|\.)\.$"
)


@dataclass(frozen=True)
class Sentence:
    text: str
    heading: str = ""  # the heading or lead-in that it stands under
    opens_paragraph: bool = True
    listed: bool = False


@dataclass
class _Block:
    kind: str  # `text`, `item`, `heading` or `code`
    text: str


def sentences(markdown: str) -> tuple[Sentence, ...]:
    found: list[Sentence] = []
    blocks, heading, lead_in = list(_blocks(markdown)), "", ""
    position = 0
    while position < len(blocks):
        block, position = blocks[position], position + 1
        if block.kind == "heading":
            heading, lead_in = block.text, ""
        elif block.kind != "code" and (parts := split(cues.FILLER.sub("", block.text))):
            lead_in = lead_in if block.kind == "item" else ""
            context, introduces = lead_in or heading, parts[-1].endswith(":")
            if introduces:
                lead_in = parts[-1]
                parts[-1], taken = _complete(parts[-1], blocks[position : position + 12])
                position += taken
            found += [
                Sentence(shorten(_capitalised(part)), context, at == 0, block.kind == "item")
                for at, part in enumerate(parts)
                if _is_whole(part)
            ]
    return tuple(found)


def split(paragraph: str) -> list[str]:
    parts, start = [], 0
    for match in _SENTENCE_END.finditer(paragraph):
        part = paragraph[start : match.end()].strip()
        if match["end"] and not _ABBREVIATION.search(part[-8:]):
            parts.append(part)
            start = match.end()
    return [*parts, rest] if (rest := paragraph[start:].strip()) else parts


def _blocks(markdown: str) -> Iterator[_Block]:
    code: list[str] | None = None
    for written in _without_cut_lines(markdown).split("\n"):
        line = written.strip()
        if line.startswith(("```", "~~~")):
            if code is not None:
                yield _Block("code", "\n".join(code))
            code = [] if code is None else None
        elif code is not None:
            code += [line] if line and not line.startswith("#") else []
        elif line and not _NOT_PROSE.match(line):
            if heading := _HEADING.fullmatch(line):
                yield _Block("heading", plain(heading[1] or heading[2] or ""))
            else:
                mark = LIST_MARK.match(line)
                is_item = mark or _DECORATION.match(line)
                text = plain(line[mark.end() if mark else 0 :])
                mark = LIST_MARK.match(text)  # one that stood within the emphasis
                yield _Block(
                    "item" if is_item or mark else "text", text[mark.end() if mark else 0 :]
                )


def _without_cut_lines(text: str) -> str:
    head, was_cut, tail = text.partition(GAP)
    if not was_cut or "\n" not in head or "\n" not in tail:
        return text
    head, tail = head.rpartition("\n")[0], tail.partition("\n")[2]
    # The cut may have taken one end of a code block with it.
    closer, opener = ("\n```" if part.count("```") % 2 else "" for part in (head, tail))
    return f"{head}{closer}{opener}\n{tail}"


def plain(line: str) -> str:
    """One line without links, emphasis and emoji. Code spans stay."""
    text = without_links(line.lstrip("> "))
    text = text if text.isascii() else _DECORATION.sub("", text)
    if "*" in text:
        text = _EMPHASIS.sub(lambda match: match[1] or match[3], text)
    return one_line(text)


def _complete(lead_in: str, following: list[_Block]) -> tuple[str, int]:
    """Finish a sentence that ends in a colon with what it introduces. Also say how much it took."""
    if following and following[0].kind == "code":
        code = following[0].text.replace("\\\n", "").replace("\n", "; ")
        fits = 0 < len(code) <= _LONGEST_INLINE_CODE and "`" not in code and "{" not in code
        rest = following[1].text if following[1:] and following[1].text[:1].islower() else ""
        rest = "" if rest.endswith(":") else rest
        return (f"{lead_in} `{one_line(code)}` {rest}".strip(), 1 + bool(rest)) if fits else ("", 1)
    if following and following[0].kind == "text" and len(lead_in) < 60:
        first = split(following[0].text)[:1]
        if first == [following[0].text] and not first[0].endswith(":"):
            return f"{lead_in} {first[0]}", 1
    items: list[str] = []
    for block in following:
        size = len(lead_in) + sum(map(len, items)) + len(block.text)
        if block.kind != "item" or block.text.endswith(":") or size > _LONGEST_LIST:
            break
        items.append(block.text.rstrip(".,;"))
    if items and not cues.NEXT_HEADING.search(cues.normalise(lead_in[-30:])):
        return f"{lead_in} {'; '.join(items)}.", len(items)
    says_more = len(lead_in.split()) > 6 and not cues.POINTER.search(cues.normalise(lead_in))
    return (f"{lead_in[:-1]}." if says_more else ""), 0


def _is_whole(part: str) -> bool:
    is_cheer = part.endswith("!") and len(part.split()) < 3
    return any(map(str.isalpha, part)) and not (is_cheer or re.fullmatch(r"\[.*\]\.?", part))


def _capitalised(part: str) -> str:
    first = part.partition(" ")[0]
    return (
        part[0].upper() + part[1:] if first in ("the", "that", "this", "we", "let", "but") else part
    )
