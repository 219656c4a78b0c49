"""An agent's message as statements: sentences joined where one makes no sense without another."""

import re
from dataclasses import dataclass
from functools import lru_cache

from memwiki.sessions import cues
from memwiki.sessions.facts import Section
from memwiki.sessions.prose import Sentence, sentences
from memwiki.text.cutting import LONGEST_SENTENCE

_QUOTATION = re.compile(r'`[^`]*`|"[^"]*"|“[^”]*”')
_COMFORTABLE = 260
_TERSE = 70
# Code, a number, a file or a quotation: something that the next agent can act on.
_SPECIFIC = re.compile(r"[`“\d]|\w[._/]\w|[a-z][A-Z]")


@dataclass(frozen=True)
class Statement:
    text: str
    section: Section | None  # the one that its own words ask for
    listed: bool
    narrates: bool  # says what the agent is about to do
    refers_back: bool  # to something that it does not name

    @property
    def folded(self) -> str:
        return cues.normalise(self.text)

    @property
    def is_specific(self) -> bool:
        return bool(_SPECIFIC.search(self.text))


@lru_cache(maxsize=1024)
def statements(markdown: str) -> tuple[Statement, ...]:
    found: list[Statement] = []
    for sentence in sentences(markdown):
        new = _statement(sentence)
        if found and _belongs_to(found[-1], new, sentence, is_lead=len(found) == 1):
            last = found.pop()
            text, section = f"{last.text} {new.text}", last.section or new.section
            new = Statement(text, section, last.listed, last.narrates, last.refers_back)
        found.append(new)
    return tuple(found)


def _belongs_to(last: Statement, new: Statement, sentence: Sentence, *, is_lead: bool) -> bool:
    length = len(last.text) + len(new.text)
    if last.narrates or length > LONGEST_SENTENCE or not last.text.endswith((".", "?", "!")):
        return False
    agrees = new.section in (None, last.section)
    if is_lead and len(last.text.split()) < 4:
        is_bare = " " not in last.text and new.section != Section.QUESTIONS
        # "Yes." says nothing without what follows
        return is_bare or (agrees and not new.narrates)
    if sentence.opens_paragraph:
        return False
    if new.refers_back or (new.section and len(new.text) < 45 and not new.is_specific):
        can_join = agrees or (last.section is None and not is_lead)
        return can_join and (bool(new.section) or length < _COMFORTABLE)
    # A verdict is followed by its reason.
    is_verdict = last.section in (Section.DEAD_ENDS, Section.DECISIONS) or is_lead
    return (
        is_verdict and agrees and len(last.text) < _TERSE and not (last.is_specific or new.narrates)
    )


def _statement(sentence: Sentence) -> Statement:
    folded = cues.normalise(sentence.text)
    narrates, refers_back = bool(cues.NARRATION.match(folded)), bool(cues.ANAPHOR.match(folded))
    own_words = _QUOTATION.sub("x", folded)
    section = _section(own_words, cues.normalise(sentence.heading[-40:]), listed=sentence.listed)
    if (narrates or section == Section.DECISIONS) and cues.LOOKING.search(folded):
        section = None
    return Statement(sentence.text, section, sentence.listed, narrates, refers_back)


def _section(folded: str, heading: str, *, listed: bool) -> Section | None:
    if listed and cues.NEXT_HEADING.search(heading):
        return Section.NEXT
    if folded.endswith("?") or cues.OFFER.search(folded):
        return Section.QUESTIONS
    if cues.DEAD_END.search(folded) or cues.DEAD_END_HEADING.search(heading):
        return Section.DEAD_ENDS
    if cues.NEXT_STEP.search(folded):
        return Section.NEXT
    is_guess = cues.HEDGE.search(folded)
    if (cues.DECISION.search(folded) and not is_guess) or cues.DECISION_HEADING.search(heading):
        return Section.DECISIONS
    return Section.STATE if cues.CAVEAT.search(folded) else None
