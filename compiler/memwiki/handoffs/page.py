"""A digest as a handoff: the facts that fit, under their headings."""

from collections.abc import Mapping

from memwiki.ledger.store import Header
from memwiki.sessions.arrange import arrange
from memwiki.sessions.digest import Digest
from memwiki.sessions.facts import Fact, Section
from memwiki.sessions.selection import choose
from memwiki.wiki.generated import generated_text
from memwiki.wiki.pages import Value
from memwiki.wiki.render import render
from memwiki_hooks.text import size

LARGEST_HANDOFF = 6000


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
