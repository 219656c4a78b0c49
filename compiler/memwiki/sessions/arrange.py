"""Facts as the lines of their sections."""

from collections.abc import Iterable
from itertools import groupby, pairwise

from memwiki.sessions.facts import Fact, Section
from memwiki.text.markup import as_text

_ONE_LINE_PER_TURN = (Section.GOAL, Section.CURRENT, Section.STORY)


def arrange(facts: Iterable[Fact]) -> dict[Section, list[str]]:
    """The lines of each section, in the order in which things were said."""
    ordered = sorted(facts, key=lambda fact: (fact.turn, fact.place))
    return {
        section: _lines(section, own)
        for section in Section
        if (own := [fact for fact in ordered if fact.section == section])
    }


def _lines(section: Section, facts: list[Fact]) -> list[str]:
    if section == Section.FILES:
        return [", ".join(fact.text for fact in facts)]
    if section == Section.CONSTRAINTS:
        return [_exchange([fact]) for fact in facts]
    if section in _ONE_LINE_PER_TURN:
        return [_exchange(list(turn)) for _, turn in groupby(facts, lambda fact: fact.turn)]
    return [as_text(fact.text) for fact in facts]


def _exchange(facts: list[Fact]) -> str:
    """The user's words in quotation marks, then what came of them."""
    typed = [fact for fact in facts if fact.quoted]
    words = typed[0].text if typed else ""
    for before, fact in pairwise(typed):
        is_closed = before.text.endswith((".", "!", "?", ":", "…", "。", ",", ";"))
        words += (
            " … " if fact.place > before.place + 1 else " " if is_closed else "; "
        ) + fact.text
    rest = " ".join(_closed(fact.text) for fact in facts if not fact.quoted)
    arrow = " → " if facts[0].section == Section.STORY else " "
    return as_text(arrow.join(filter(None, [words and f"“{words}”", rest])))


def _closed(text: str) -> str:
    return text if text.endswith((".", "!", "?", "…", "。", "”")) else f"{text}."
