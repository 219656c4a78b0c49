"""What a user typed, told apart from the logs and code pasted beside it."""

import re
from dataclasses import dataclass
from functools import lru_cache

from memwiki.digest import cues
from memwiki.digest.prose import LIST_MARK, shorten, split
from memwiki_hooks.text import one_line

_MACHINE_LINE = re.compile(
    r"""[❯➜$%>{}\]<|+@]\s|[{}\]<"]\S*$|"[\w-]+":|\[(?!private|REDACTED|Image)|[=-]{3}|\d\d:\d\d"""
    r"""|\d{4}-\d\d-\d\d[T ]\d|Traceback|File "|(?i:error|fatal|warning|remote|panic)\b\S*:|FAIL"""
    r"""|\S+:\d+[: ]|\w+(?:Error|Exception)\b.*:|E  |.*[{};]$"""
)
_PLAIN_WORD = re.compile(r"\W*[^\W\d_]+(?:['’.-]+[^\W\d_]+)*\W*")
_ERROR_LINE = re.compile(r"(?i)\b(?:error|fatal|failed|failure|exception|panic|denied|rejected)\b")
_ATTACHMENT = re.compile(r"\[(?:Image|Pasted text) #\d+[^\]]{0,30}\]")
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class Request:
    sentences: tuple[str, ...]
    pasted_error: str
    # The prompt in order, as (is pasted, lines), for the page that shows all of it.
    parts: tuple[tuple[bool, str], ...]

    @property
    def text(self) -> str:
        return " ".join(self.sentences)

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


@lru_cache(maxsize=2048)
def read_request(prompt: str) -> Request:
    parts: list[tuple[bool, list[str]]] = []
    fenced = pasting = False
    previous = ""
    for line in _ATTACHMENT.sub("", prompt).split("\n"):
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
    typed = [line for is_pasted, lines in parts if not is_pasted for line in [*lines, ""]]
    pasted = [line for is_pasted, lines in parts if is_pasted for line in lines]
    error = next((line for line in pasted if _ERROR_LINE.search(line)), "")
    return Request(
        tuple(shorten(part) for text in _paragraphs(typed) for part in split(text)),
        one_line(error if len(error) <= 160 else "…" + error[-160:].partition(" ")[2]),
        tuple((is_pasted, "\n".join(lines).strip("\n")) for is_pasted, lines in parts),
    )


def _is_pasted(line: str, previous: str, *, pasting: bool, first: bool) -> bool:
    text = LIST_MARK.sub("", line, count=1).strip() if LIST_MARK.match(line) else line.strip()
    words = re.sub("`[^`]*`", "code", text[:400]).split()
    plain = sum(bool(_PLAIN_WORD.fullmatch(word)) or not word.isascii() for word in words)
    is_personal = bool(cues.PERSONAL.search(cues.normalise(text))) and plain >= 3
    if _MACHINE_LINE.match(text[:400]) and not (first and is_personal):
        return not (first and plain >= 6 and plain >= 0.7 * len(words) and ":" not in words[0])
    if first:
        return plain == 0 and not text.startswith("/")
    if pasting:
        # Tools print sentences too. The user is back after a gap, or when addressing someone.
        resumes = not previous.strip() and (is_personal or text[:1].islower() or len(text) < 120)
        return line[0] in " \t" or plain < max(0.6 * len(words), 2) or not (resumes or is_personal)
    is_shouted = len(words) == 1 and not text.endswith((".", "?", "!", ":"))
    return not LIST_MARK.match(line) and (is_shouted or plain < 0.4 * len(words))


def _paragraphs(lines: list[str]) -> list[str]:
    """Join the lines that were only wrapped."""
    paragraphs = [""]
    for line in lines:
        mark = LIST_MARK.match(line)
        text = one_line(line[mark.end() if mark else 0 :]).lstrip("#> ")
        is_wrapped = len(paragraphs[-1]) > 50 and not paragraphs[-1].endswith((".", "?", "!", ":"))
        if text[:1].islower() and is_wrapped and not mark:
            paragraphs[-1] += f" {text}"
        else:
            paragraphs.append(text)
    return [paragraph for paragraph in paragraphs if any(map(str.isalnum, paragraph))]
