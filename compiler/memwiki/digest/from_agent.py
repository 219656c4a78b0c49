"""Facts in the agent's words: outcomes, what is open, decisions and dead ends."""

import re
from collections.abc import Iterator
from functools import lru_cache

from memwiki.digest import cues
from memwiki.digest.facts import Fact, Section
from memwiki.digest.prose import LONGEST_SENTENCE, Sentence, sentences, shorten
from memwiki.digest.requests import read_request
from memwiki.digest.turns import Turn

# A commit or a pull request, which the next agent cannot guess.
_REFERENCE = re.compile(r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,12}\b|/(?:pull|merge_requests)/\d")
_AFTER_THE_PROMPT = 100  # places within a turn
_AFTER_THE_NOTES = 10_000
_MOST_NOTES = 60
_WEIGHT_OF_SUMMARY = {"recap": 8.0, "compaction": 3.0, "plan": 3.5, "report": 3.0}


def agent_facts(turns: list[Turn], recency: list[float], current: int) -> Iterator[Fact]:
    """`current` is the turn from which on the agent's words describe the present."""
    last_edit = max((index for index, turn in enumerate(turns) if turn.edits), default=current)
    for index, turn in enumerate(turns):
        is_present = index >= current
        # What was open after the last edits is likely to be open still.
        openness = 1.0 if index == len(turns) - 1 else 0.8 if index >= last_edit else 0.0
        weight = 13.0 if is_present else (7.0 if turn.edits else 4.0) * recency[index]
        for number, reply in enumerate(turn.replies):
            start = _AFTER_THE_NOTES * (number + 1)
            yield from _reply(
                reply, turn, index, start, weight, is_present, openness, recency[index]
            )
        yield from _notes(turn, index, recency[index], is_last=index == len(turns) - 1)
        yield from _summaries(turn, index, recency[index], is_present=is_present)


@lru_cache(maxsize=16_384)
def section_of(sentence: Sentence) -> Section | None:
    """The section that a sentence's own words or its heading ask for."""
    folded, heading = sentence.folded, cues.normalise(sentence.heading[-40:])
    if sentence.listed and cues.NEXT_HEADING.search(heading):
        return Section.NEXT
    if folded.endswith("?") or cues.OFFER.search(folded):
        return Section.QUESTIONS
    if cues.DEAD_END.search(folded) or cues.DEAD_END_HEADING.search(heading):
        return Section.DEAD_ENDS
    if cues.NEXT_STEP.search(folded):
        return Section.NEXT
    if cues.DECISION.search(folded) or cues.DECISION_HEADING.search(heading):
        return Section.DECISIONS
    return Section.STATE if cues.CAVEAT.search(folded) else None


def _reply(
    reply: str,
    turn: Turn,
    index: int,
    start: int,
    weight: float,
    is_present: bool,
    openness: float,
    recency: float,
) -> Iterator[Fact]:
    found = [it for it in sentences(reply) if section_of(it) or not _is_narration(it)]
    home = Section.STATE if is_present else Section.STORY
    for at, sentence in enumerate(found):
        section, place = section_of(sentence), start + at
        text = _standing_alone(found, at, turn)
        share = _prominence(sentence, at, len(found))
        if section in (Section.DECISIONS, Section.DEAD_ENDS):
            is_lead = at == 0 and is_present and section == Section.DECISIONS
            own = (
                (6.5 if section == Section.DEAD_ENDS else 5.0) * recency * (0.8 + 0.2 * turn.edits)
            )
            yield Fact(home if is_lead else section, text, max(own, weight * share), index, place)
        elif section == Section.QUESTIONS:
            # A later prompt has answered it.
            yield Fact(section, text, 6.0 * (openness == 1.0), index, place)
        elif section and openness:
            yield Fact(section, text, max(9.0 * openness, weight * share), index, place)
        elif section:
            yield Fact(home, text, max(3.0 * recency, weight * share), index, place)
        else:
            text = text if at else sentence.text
            yield Fact(home, text, weight * share, index, place)


def _prominence(sentence: Sentence, at: int, count: int) -> float:
    """A reply gives its answer first, and often sums up at the end."""
    if at == 0:
        return 1.0
    share = 0.62 / (1 + at / 3)
    if _REFERENCE.search(sentence.text):
        return max(share, 0.7)
    if cues.CONCLUSION.match(sentence.folded) or (at >= count - 2 and not sentence.listed):
        share = max(share, 0.4)
    tells = cues.DONE.search(sentence.folded) or cues.CAUSE.search(sentence.folded)
    return share * (1.3 if tells else 1.0)


def _notes(turn: Turn, index: int, recency: float, *, is_last: bool) -> Iterator[Fact]:
    notes = turn.notes[-_MOST_NOTES:]
    for number, note in enumerate(notes):
        found = sentences(note)[:20]
        is_last_word = not turn.replies and number == len(notes) - 1
        for at, sentence in enumerate(found):
            section, place = section_of(sentence), _AFTER_THE_PROMPT + 20 * number + at
            if section in (Section.DECISIONS, Section.DEAD_ENDS):
                if cues.LOOKING.search(sentence.folded):
                    continue
                weight = 6.0 if section == Section.DEAD_ENDS else 3.2
                yield Fact(
                    section, _standing_alone(found, at, turn), weight * recency, index, place
                )
            elif is_last and not turn.replies:
                # The turn broke off, so its notes are all that is known of it.
                intends = section == Section.NEXT or _is_narration(sentence)
                weight = (10.0 if is_last_word else 0.0 if intends else 5.0) / (1 + at / 4)
                weight /= 1 + (len(notes) - 1 - number) / 3
                home = Section.NEXT if intends else Section.STATE
                yield Fact(home, sentence.text, weight, index, place)
            elif not _is_narration(sentence):
                explains = cues.CAUSE.search(sentence.folded)
                weight = 3.0 if (is_last_word and at == 0) or explains else 1.2 * (at == 0)
                yield Fact(Section.STORY, sentence.text, weight * recency, index, place)


def _summaries(turn: Turn, index: int, recency: float, *, is_present: bool) -> Iterator[Fact]:
    """Recaps, compaction summaries, approved plans and subagents' reports."""
    for kind, weight in _WEIGHT_OF_SUMMARY.items():
        for text in turn.texts(kind)[-3:]:
            found = sentences(summary_part(text))
            for at, sentence in enumerate(found[:40]):
                section = section_of(sentence)
                is_open = section in (Section.NEXT, Section.QUESTIONS, Section.STATE)
                if _is_narration(sentence) or (is_open and not is_present):
                    continue
                share = 1.3 if section else 1 / (1 + at / 3)
                home = Section.STATE if is_present and kind == "recap" else Section.STORY
                label = {"plan": "Approved plan: ", "report": "Subagent: "}.get(kind, "") * (
                    at == 0
                )
                worth = weight * share * (1.0 if is_present else 0.6 * recency)
                place = _AFTER_THE_NOTES * 9 + at if kind == "recap" else _AFTER_THE_NOTES // 2 + at
                yield Fact(section or home, label + sentence.text, worth, index, place)


def summary_part(text: str) -> str:
    """A compaction summary without the scratch work and the harness's words around it."""
    text = text.rpartition("<summary>")[2].partition("</summary>")[0]
    head, has_label, rest = text.partition("Summary:\n")
    return rest if has_label and head.startswith(("This session is being", "Analysis")) else text


def _is_narration(sentence: Sentence) -> bool:
    return bool(cues.NARRATION.match(sentence.folded))


def _standing_alone(found: tuple[Sentence, ...] | list[Sentence], at: int, turn: Turn) -> str:
    """Add what a "that" refers to, and the reason that follows a short verdict."""
    sentence = found[at]
    text = sentence.text
    following = found[at + 1] if at + 1 < len(found) else None
    is_verdict = section_of(sentence) == Section.DEAD_ENDS and len(text) < 80
    if is_verdict and following and not following.opens_paragraph and not section_of(following):
        text = text if _is_narration(following) else f"{text} {following.text}"
    if cues.ANAPHOR.match(sentence.folded):
        asked = read_request(turn.prompt).text
        if not sentence.opens_paragraph and at and not _is_narration(found[at - 1]):
            before = found[at - 1].text
            text = f"{before} {text}" if len(before) + len(text) < LONGEST_SENTENCE else text
        elif is_verdict and at == 0 and asked.endswith("?"):
            text = f"Asked “{shorten(asked, 160)}” {text}"
    return text
