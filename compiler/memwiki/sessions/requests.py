"""What a user typed, told apart from the logs and code pasted beside it."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from memwiki.sessions import cues
from memwiki.sessions.prose import plain, split
from memwiki.text.cutting import LIST_MARK, shorten
from memwiki_hooks.text import one_line

_MACHINE_LINE = re.compile(
    r"""[❯➜$%>{}\]<|+@]\s|[{}\]<"]\S*$|"[\w-]+":|\[(?!private|REDACTED|Image)|[=-]{3}|\d\d:\d\d"""
    r"""|\d{4}-\d\d-\d\d[T ]\d|Traceback|File "|(?i:error|fatal|warning|remote|panic)\b\S*:|FAIL"""
    r"""|[A-Z]{4,}: .*[$/]|.*--help\W? for more"""
    r"""|\S+:\d+[: ]|\w+(?:Error|Exception)\b.*:|E  |.*[{};\\]$"""
)
_PLAIN_WORD = re.compile(r"\W*[^\W\d_]+(?:['’.-]+[^\W\d_]+)*\W*")
_ERROR_LINE = re.compile(
    r"(?i:\b(?:error|fatal|failed|failure|exception|panic|denied|rejected)\b)|[a-z](?:Error|Exception):"
)
_ATTACHMENT = re.compile(r"\[(?:Image|Pasted text) #\d+[^\]]{0,30}\]")
_INLINE_FENCE = re.compile(r"(?<=\S) ?```(?!`)|```(?=\S* )")
_LONG_HASH = re.compile(r"\b([0-9a-f]{8})[0-9a-f]{16,}")
_DOCUMENT_CHARACTERS = 900
_WORD = re.compile(r"[^\W_]+")
_CJK = re.compile("[\u3040-\u9fff\uac00-\ud7af]")


@dataclass(frozen=True)
class Request:
    sentences: tuple[str, ...]
    limits: frozenset[str]  # those that stand under a heading such as "Constraints"
    pasted: str  # the gist of what was pasted, if it has one
    # The prompt in order, as (is pasted, lines), for the page that shows all of it.
    parts: tuple[tuple[bool, str], ...]

    @property
    def text(self) -> str:
        return " ".join(self.sentences)

    @property
    def is_document(self) -> bool:
        """So long that it may be someone else's text, such as a review."""
        return len(self.text) > _DOCUMENT_CHARACTERS

    @property
    def topic_words(self) -> int:
        words = _WORD.findall(cues.normalise(self.text))
        # Scripts without spaces say about one word in two characters.
        return sum(
            len(word) // 2 if word[0] >= "\u3040" else word not in cues.ROUTINE_WORDS
            for word in words
        )

    @property
    def names_task(self) -> bool:
        """False for "yes", "commit" and the like, whose meaning lies in earlier turns."""
        asks_for_work = bool(cues.WORK.search(cues.normalise(self.text)))
        return self.topic_words >= (2 if asks_for_work else 3)


@dataclass
class _Paragraph:
    text: str
    listed: bool = False
    limits: bool = False
    awaits_list: bool = False


@lru_cache(maxsize=512)
def read_request(prompt: str) -> Request:
    parts: list[tuple[bool, list[str]]] = []
    fenced = pasting = False
    previous = ""
    for line in _INLINE_FENCE.sub("\n```\n", _ATTACHMENT.sub("", prompt)).split("\n"):
        if line.strip().startswith("```"):
            fenced, pasting = not fenced, False
            continue
        if line.strip():
            pasting = fenced or _is_pasted(line, previous, pasting=pasting, first=not parts)
            if not parts or parts[-1][0] != pasting:
                parts.append((pasting, []))
        if parts:
            parts[-1][1].append(line.rstrip())
        previous = line
    for at, (is_pasted, lines) in enumerate(parts):
        # Beside a paste, a line without a single small word is more of the same.
        if not is_pasted and len(parts) > 1 and not _is_speech(" ".join(lines)):
            parts[at] = True, lines
    typed = [line for is_pasted, lines in parts if not is_pasted for line in [*lines, ""]]
    pasted = [line for is_pasted, lines in parts if is_pasted for line in lines]
    spoken = [
        (shorten(part), paragraph)
        for paragraph in _paragraphs(typed)
        for part in split(paragraph.text)
        if not _is_small_talk(part)
    ]
    if sum(len(text) for text, _ in spoken) > _DOCUMENT_CHARACTERS:
        spoken = [(text, it) for text, it in spoken if it.listed or not _is_label(text)]
    return Request(
        tuple(text for text, _ in spoken),
        frozenset(text for text, paragraph in spoken if paragraph.limits),
        _gist(pasted),
        tuple(
            (is_pasted, "\n".join(line for _, lines in group for line in lines).strip("\n"))
            for is_pasted, group in groupby(parts, lambda part: part[0])
        ),
    )


def _gist(pasted: list[str]) -> str:
    """The first error of a log, or the first sentence of a text such as a review."""
    lines = [one_line(_LONG_HASH.sub(r"\1…", line)).replace("`", "'") for line in pasted[:400]]
    for line in filter(None, lines[:4]):
        if len(line.split()) > 7 and not _is_pasted(line, "", pasting=False, first=False):
            return f"“{shorten(plain(line.lstrip('#')), 240)}”"
    error = next((line for line in lines if _ERROR_LINE.search(line)), "")
    return error and f"`{error if len(error) <= 160 else '…' + error[-160:].partition(' ')[2]}`"


def _is_speech(text: str) -> bool:
    folded = cues.normalise(text)
    is_plain = all(_PLAIN_WORD.fullmatch(word) or word.isalpha() for word in text.split())
    has_cue = cues.FUNCTION_WORD.search(folded) or cues.WORK.match(folded)
    return bool(has_cue or (is_plain and len(text.split()) > 2) or _CJK.search(text))


def _is_pasted(line: str, previous: str, *, pasting: bool, first: bool) -> bool:
    text = LIST_MARK.sub("", line, count=1).strip() if LIST_MARK.match(line) else line.strip()
    words = re.sub("`[^`]*`", "code", text[:400]).split()
    ordinary = sum(bool(_PLAIN_WORD.fullmatch(word)) or not word.isascii() for word in words)
    is_personal = bool(cues.PERSONAL.search(cues.normalise(text))) and ordinary >= 3
    if _MACHINE_LINE.match(text[:400]) and not (first and is_personal):
        return not (
            first and ordinary >= 6 and ordinary >= 0.7 * len(words) and ":" not in words[0]
        )
    if re.match(r"#{1,4} \w", text) and not pasting:
        return False
    if first:
        return ordinary == 0 and not (text.startswith("/") or cues.CHOICE.fullmatch(text))
    if pasting:
        ordinary -= text.count("--") + text.count("[")  # usage lines
        # Tools print sentences too. The user is back after a gap, or when addressing someone.
        resumes = not previous.strip() and not text.endswith(":") and _is_speech(text)
        return (
            line[0] in " \t" or ordinary < max(0.6 * len(words), 2) or not (resumes or is_personal)
        )
    is_shouted = len(words) == 1 and not text.endswith((".", "?", "!", ":", "**"))
    return not LIST_MARK.match(line) and (is_shouted or ordinary < 0.4 * len(words))


def _is_small_talk(sentence: str) -> bool:
    folded = cues.normalise(sentence)
    is_business = cues.WORK.search(folded) or cues.RULE.search(folded) or "`" in folded
    return len(folded) < 90 and bool(cues.SMALL_TALK.search(folded)) and not is_business


def _is_label(text: str) -> bool:
    return len(text.split()) <= 3 and not text.endswith((".", "?", "!", "。"))


def _paragraphs(lines: list[str]) -> list[_Paragraph]:
    """Join the lines that were only wrapped, and read headings as what they say of the rest."""
    paragraphs, heading = [_Paragraph("")], ""
    for line in lines:
        text = plain(line.lstrip("#> "))
        mark = LIST_MARK.match(text)
        text, last = text[mark.end() if mark else 0 :], paragraphs[-1]
        folded = cues.normalise(text)
        announces = cues.LIMITS_HEADING.fullmatch(folded) or cues.EXCLUSIONS_HEADING.fullmatch(
            folded
        )
        if announces or (line.startswith("##") and _is_label(text)):
            heading = text.rstrip(":") if announces else ""
        elif (
            text[:1].islower() and not mark and len(last.text) > 50 and last.text[-1] not in ".?!:"
        ):
            last.text += f" {text}"
        elif (
            mark and (last.awaits_list or cues.DANGLING.search(last.text)) and len(last.text) < 300
        ):
            last.text, last.awaits_list = (
                f"{last.text}{';' * last.awaits_list} {text.rstrip('.,;')}",
                True,
            )
        elif text:
            # A heading reaches to the end of its list, or to the next heading.
            heading = "" if (last.listed and not mark) or line.startswith("#") else heading
            label = f"{heading}: " if cues.EXCLUSIONS_HEADING.fullmatch(heading.lower()) else ""
            paragraphs.append(_Paragraph(label + text, bool(mark), bool(heading)))
        elif not cues.DANGLING.search(last.text):
            paragraphs.append(_Paragraph("", last.listed))
    return [paragraph for paragraph in paragraphs if any(map(str.isalnum, paragraph.text))]
