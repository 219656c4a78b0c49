"""How facts are put into words, alike on a session's page and in its handoff."""

import re
from functools import lru_cache

from memwiki.sessions.facts import Commit, Exchange, Facts, State
from memwiki.text.cutting import LIST_MARK, passages, shorten, split_sentences, whole_sentences
from memwiki.text.prose import sentences

STATES: dict[State, str] = {
    "done": "Done with the last request.",
    "waiting": "Waiting for the user's answer.",
    "failing": "Failing: a check did not pass.",
    "interrupted": "Interrupted by the user in the last turn.",
    "error": "Interrupted by an error from the model's service.",
    "unfinished": "Interrupted or still running: the last turn has no answer.",
}
_HEADING = re.compile(r"#{1,6} .*|\*\*[^*]{1,60}[^*.!:]\*\*")
_ANNOUNCEMENT = re.compile(
    r"(?i)(?:(?:now|next|first|then),? )?(?:let me|let['’]s|I['’]ll|I will|I['’]m \w+ing)\b"
    r"|now (?:add|update|replace|run)\b"
)
_RECEIPT_CHARACTERS = 300


def quoted(text: str, limit: int) -> str:
    """In quotation marks. Of a long text, the start and the last sentence, where the request is."""
    if len(text) > limit:
        said = split_sentences(text)
        end = said[-1] if said[1:] and len(said[-1]) < limit // 3 else ""
        start = whole_sentences(said, limit - len(end))
        is_enough = len(start) > (limit - len(end)) // 2
        text = f"{start} … {end}" if is_enough else f"{shorten(text, limit - len(end))} {end}"
    return f"“{text.strip()}”" if text else ""


@lru_cache(maxsize=2048)
def lead_of(answer: str, limit: int) -> str:
    """The sentences with which an answer begins, on one line. A list is whole or absent."""
    pieces = [piece for passage in passages(answer)[:5] for piece in _pieces(passage)]
    lead = whole_sentences(pieces, limit)
    if len(lead) < 25 and lead != " ".join(pieces):  # "Done." alone says nothing
        lead = shorten(" ".join(pieces), limit)
    return lead


@lru_cache(maxsize=2048)
def end_of(answer: str, limit: int) -> str:
    """The sentences with which an answer ends, where its caveats and offers are."""
    pieces = _pieces("".join(passages(answer)[1:][-1:]))
    count = len(pieces)
    while count and len(" ".join(pieces[-count:])) > limit:
        count -= 1
    return " ".join(pieces[-count:]) if count else ""


def finding_in(note: str, limit: int) -> str:
    """The start of what the agent said between calls, less its announcing the next one."""
    said = split_sentences(lead_of(note, limit))
    return " ".join(sentence for sentence in said if not _ANNOUNCEMENT.match(sentence))


def _pieces(passage: str) -> list[str]:
    """Its sentences, with a list and the words that announce it as one."""
    pieces: list[str] = []
    for line in passage.partition("```")[0].split("\n"):
        said = [] if _HEADING.fullmatch(line.strip()) else sentences(line)
        if said and LIST_MARK.match(line) and pieces:
            joint = " " if pieces[-1][-1] in ".:!?" else "; "
            pieces[-1] += joint + " ".join(said)
        else:
            pieces += said
    return [text if text[-1] in ".!?…。？”" else f"{text}." for text in pieces if text[-1] != ":"]


def commit_line(commit: Commit) -> str:
    name = f"`{commit.hash}` " if commit.hash else ""
    return f"{name}{'(before a rebase) ' if commit.is_rebased else ''}{commit.subject}"


def last_substantial(facts: Facts) -> Exchange | None:
    """The last answer of the current task that is more than a receipt, or else its fullest."""
    answered = [exchange for exchange in facts.exchanges if exchange.answer]
    current = [exchange for exchange in answered if exchange.turn >= facts.task_start][-4:]
    for exchange in reversed(current):
        if len(exchange.answer) >= _RECEIPT_CHARACTERS or exchange.has_edits:
            return exchange
    return max(reversed(current or answered[-1:]), key=lambda one: len(one.answer), default=None)
