"""What a user typed, told apart by its shape from the logs and code pasted beside it."""

import re
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from memwiki.sessions.checks import error_line
from memwiki.text.cutting import LIST_MARK, shorten
from memwiki.text.prose import plain
from memwiki.text.sections import spans
from memwiki_hooks.sanitize import plan_in
from memwiki_hooks.text import counted, one_line

_MACHINE_LINE = re.compile(
    r"""[❯➜$%{}\]<|+@]\s|[{}\]<"]\S*$|"[\w-]+":|\{"|\[(?!private|REDACTED|Image)|===|---.|\d\d:\d\d"""
    r"""|\d{4}[-/]\d\d[-/]\d\d[T ]\d|Traceback|File "|(?i:error|fatal|warning|remote|panic)\b\S*:"""
    r"""|FAIL|[A-Z]{4,}: .*[$/]|\S+:\d+[: ]|\w+(?:Error|Exception)\b.*:|E  |.*[{};\\]$"""
)
_PLAIN_WORD = re.compile(r"\W*[^\W\d_]+(?:['’.-]+[^\W\d_]+)*\W*|\d{1,4}\W?")
_ATTACHMENT = re.compile(r"\[(?:Image|Pasted text) #\d+[^\]]{0,30}\]")
_INLINE_FENCE = re.compile(r"(?<=\S) ?```(?!`)|```(?=\S* )")
_INLINE_JSON = re.compile(r'(?<=[a-z]:) (?=\{")')


class Part(NamedTuple):
    is_pasted: bool
    text: str


@lru_cache(maxsize=512)
def parts_of(prompt: str) -> tuple[Part, ...]:
    """The prompt in order, as runs of typed and of pasted lines."""
    marked: list[tuple[bool, str]] = []
    is_fenced = is_pasting = False
    text = _INLINE_JSON.sub("\n", _INLINE_FENCE.sub("\n```\n", _ATTACHMENT.sub("", prompt)))
    for line in text.strip("\n").split("\n"):
        if line.strip().startswith("```"):
            is_fenced, is_pasting = not is_fenced, False
            continue
        if line.strip():
            adjoins = is_pasting and bool(marked[-1][1].strip())
            is_pasting = is_fenced or _is_pasted(line, is_first=not marked, adjoins=adjoins)
        marked.append((is_pasting, line.rstrip()))
    runs = groupby(marked, lambda pair: pair[0])
    parts = (Part(kind, "\n".join(line for _, line in run).strip("\n")) for kind, run in runs)
    found = [part for part in parts if part.text.strip()]
    pastes = [at for at, part in enumerate(found) if part.is_pasted]
    if len(pastes) > 2:  # more likely one paste with prose in it
        whole = slice(pastes[0], pastes[-1] + 1)
        found[whole] = [Part(True, "\n".join(part.text for part in found[whole]))]
    return tuple(found)


@lru_cache(maxsize=512)
def own_words(prompt: str) -> str:
    """The prompt on one line, with a mention in brackets for each paste."""
    if plan := plan_in(prompt):
        return f"Implement the plan [{heading_of(plan)}]"
    parts = parts_of(prompt)
    return " ".join(_mention(text) if is_pasted else _joined(text) for is_pasted, text in parts)


def heading_of(plan: str) -> str:
    title = next((span.title for span in spans(plan)), plan.strip().partition("\n")[0])
    return shorten(re.sub(r"(?i)\A(?:implementation )?plan ?[:–—-] ?", "", plain(title)), 100)


def _is_pasted(line: str, *, is_first: bool, adjoins: bool) -> bool:
    text = LIST_MARK.sub("", line, count=1) if LIST_MARK.match(line) else line
    words = re.sub(r"`[^`]*`|https?://\S+", "code", text[:400]).split()
    ordinary = sum(bool(_PLAIN_WORD.fullmatch(word)) or not word.isascii() for word in words)
    is_sentence = ordinary >= 6 and ordinary >= 0.7 * len(words)
    if len(words) > 20 and is_sentence:
        return False  # someone wrote that, even if it starts with a file's name
    if _MACHINE_LINE.match(text.strip()[:400]):
        return not (is_first and is_sentence and ":" not in words[0])
    if is_first:
        return ordinary == 0 and len(text) > 30 and not text.startswith("/")
    if adjoins:  # tools print sentences too
        return line[0] in " \t" or not (is_sentence and text.endswith("?"))
    return not (LIST_MARK.match(line) or line.startswith(("#", "---"))) and ordinary < 0.4 * len(
        words
    )


def _joined(typed: str) -> str:
    lines = list(
        filter(None, (plain(line.lstrip("#> ")).replace("**", "") for line in typed.split("\n")))
    )
    joined = ""
    for line in lines:
        is_closed = not joined or joined[-1] in ".!?:,;…。" or line[0].islower()
        joined += (" " if is_closed else "; ") + line.removeprefix("- ").removeprefix("* ")
    return joined.strip()


def _mention(paste: str) -> str:
    lines = [one_line(line) for line in paste.split("\n") if line.strip()]
    telling = shorten((error_line(lines, or_last=False) or lines[0]).replace("`", "'"), 110)
    if len(lines) == 1 and telling == lines[0]:
        return f"`{telling}`"
    return f"[pasted {counted(len(lines), 'line')}: `{telling}`]"
