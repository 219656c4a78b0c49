"""A compiled handoff as Markdown, within its size limit."""

from collections.abc import Mapping

from memwiki.handoffs.building import build_sections
from memwiki.handoffs.headings import Sections
from memwiki.ledger.store import Header
from memwiki.sessions.facts import Facts
from memwiki.wiki.generated import generated_text
from memwiki.wiki.pages import Value
from memwiki.wiki.render import render
from memwiki_hooks.briefing.compose import LARGEST_HANDOFF
from memwiki_hooks.text import size


def handoff_content(
    facts: Facts,
    header: Header,
    values: Mapping[str, Value | None],
    session_link: str,
    summary: Mapping[str, list[str]] | None = None,
) -> tuple[str, Sections]:
    """The generated block of a handoff whose front matter holds `values`, and its sections."""

    def content(sections: Sections) -> str:
        return render("handoff", facts=facts, header=header, link=session_link, sections=sections)

    def spare_bytes(text: str) -> int:
        return LARGEST_HANDOFF - size(generated_text(values, text, header.id))

    room = spare_bytes(content({})) - 40  # for the marks of what is left out
    while True:
        sections = build_sections(facts, room, summary or {})
        if (spare := spare_bytes(text := content(sections))) >= 0 or not sections:
            return text, sections
        room += spare - 20
