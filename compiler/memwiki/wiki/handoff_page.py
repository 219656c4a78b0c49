"""A digest as a handoff: the facts that fit, under their headings."""

from collections.abc import Iterable, Mapping
from itertools import groupby, pairwise

from memwiki.digest.facts import Fact, Section
from memwiki.digest.selection import choose
from memwiki.digest.session import Digest
from memwiki.ledger.store import Header
from memwiki.wiki.generated import generated_text
from memwiki.wiki.markup import as_text
from memwiki.wiki.pages import Value
from memwiki.wiki.render import render
from memwiki_hooks.text import size

LARGEST_HANDOFF = 6000
_ONE_LINE_PER_TURN = (Section.GOAL, Section.CURRENT, Section.STORY)


def handoff_content(
    digest: Digest, header: Header, values: Mapping[str, Value | None], session_link: str
) -> str:
    """The generated block of a handoff whose front matter holds `values`."""

    def content(facts: list[Fact]) -> str:
        sections = arrange(facts)
        unnamed = len(digest.files) - sum(fact.section == Section.FILES for fact in facts)
        if unnamed and Section.FILES in sections:
            sections[Section.FILES][0] += f" and {unnamed} more"
        return render("handoff", digest=digest, header=header, link=session_link, sections=sections)

    def excess(text: str) -> int:
        return size(generated_text(values, text, header.id)) - LARGEST_HANDOFF

    facts = choose(digest.facts, -excess(content([])))
    while excess(text := content(facts)) > 0 and facts:
        facts.pop()
    return text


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
