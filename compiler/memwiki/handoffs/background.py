"""What related handoffs add to one. Added when it is given, so that no page quotes another."""

from collections.abc import Iterator

from memwiki.core.times import parse_time
from memwiki.handoffs.headings import Heading, Sections
from memwiki.handoffs.offers import Handoff
from memwiki.wiki.generated import EARLIER
from memwiki_hooks.briefing.choice import topics
from memwiki_hooks.briefing.compose import cut

_CURRENT_IN_0_1 = "Current request"
REQUESTS = (Heading.GOAL, Heading.CONSTRAINTS, Heading.CURRENT, _CURRENT_IN_0_1)
_LASTING = (*REQUESTS, Heading.DECISIONS, Heading.REFUSED, Heading.DEAD_ENDS)
_RECORDS = (Heading.CHECKS, Heading.FILES, Heading.COMMITS)
_PRESENT = (Heading.OPEN, Heading.ANSWER, Heading.STANDING, Heading.NEXT)
_FIRST_ANCESTORS, _LAST_ANCESTORS = 2, 5
_LARGEST_WRITTEN = 1500


def compiled_twin(handoff: Handoff, handoffs: list[Handoff]) -> Handoff | None:
    """The compiler's handoff of the session that wrote this one."""
    session = handoff.entry.session if handoff.entry.written else ""
    compiled = (other for other in handoffs if not (other.entry.written or other.is_wrong))
    return next((other for other in compiled if other.entry.session == session != ""), None)


def has_gone_on(twin: Handoff, written: Handoff) -> bool:
    """Whether the session had another turn after it wrote its handoff."""
    if twin.is_misdated != written.is_misdated:
        return twin.at > written.at
    return parse_time(twin.page.text("asked")) > written.entry.updated


def background(handoff: Handoff, handoffs: list[Handoff], said: str) -> str:
    """What its twin and the sessions before it hold, and `said` does not."""
    parts = []
    for heading, texts in _sources(handoff, handoffs):
        news = {title: text for title, text in texts.items() if text not in said}
        said += "".join(news.values())
        parts += [f"## {heading}"] if news else []
        parts += [f"{title}:\n{text}" for title, text in news.items()]
    return "\n\n".join(parts)


def title_of_work(handoff: Handoff, handoffs: list[Handoff]) -> str:
    """A session that was only told to continue goes by the title of what it continued."""
    line = [handoff, *(session[0] for session in reversed(_ancestors(handoff, handoffs)))]
    return next((one for one in line if topics(one.entry.title)), handoff).entry.title


def _sources(handoff: Handoff, handoffs: list[Handoff]) -> Iterator[tuple[str, Sections]]:
    twin = compiled_twin(handoff, handoffs)
    if twin and has_gone_on(twin, handoff):
        yield "The session went on after this", _excerpt(twin, (*REQUESTS, *_PRESENT, *_RECORDS))
    elif twin:
        yield "As recorded in that session", _excerpt(twin, (*REQUESTS, Heading.OPEN, *_RECORDS))
    line = _ancestors(twin or handoff, handoffs)
    # The first sessions set the goal, so they come first and are the last to be cut.
    for session in line[:_FIRST_ANCESTORS] + line[_FIRST_ANCESTORS:][-_LAST_ANCESTORS:]:
        texts: Sections = {}
        for earlier in session:
            if not earlier.entry.written:
                still_true = _still_true(twin or handoff) if session is line[-1] else ()
                texts |= _excerpt(earlier, (*_LASTING, *still_true, Heading.EARLIER))
            elif earlier.state != "closed" and not earlier.entry.minor:
                written = cut(earlier.page.prose.lstrip("# "), _LARGEST_WRITTEN)
                texts.setdefault("Its written handoff", written)
        yield f"Carried over from “{session[0].entry.title}”", texts


def _still_true(handoff: Handoff) -> tuple[str, ...]:
    """The sections of its predecessor that still hold, because this session did not get to them."""
    has_answered = not handoff.sections.keys().isdisjoint((Heading.ANSWER, Heading.STANDING))
    has_checked = Heading.CHECKS in handoff.sections or " failed" in handoff.sections.get(
        Heading.OPEN, ""
    )
    return (() if has_answered else _PRESENT) + (() if has_checked else (Heading.CHECKS,))


def _ancestors(handoff: Handoff, handoffs: list[Handoff]) -> list[list[Handoff]]:
    """The handoffs of each session that this one carries on, oldest session first."""
    line: list[list[Handoff]] = []
    seen, key = {handoff.entry.session, ""}, handoff.entry.continues
    while key not in seen and (session := [one for one in handoffs if one.entry.session == key]):
        seen.add(key)
        if sound := [earlier for earlier in session if not earlier.is_wrong]:
            line.insert(0, sound)
        key = max(earlier.entry.continues for earlier in session)
    return line


def _excerpt(handoff: Handoff, headings: tuple[str, ...]) -> Sections:
    """What lasts is also taken from an earlier version of the page."""
    found = handoff.sections
    texts = {
        str(heading): [
            found.get(heading),
            found.get(heading + EARLIER) if heading in _LASTING else "",
        ]
        for heading in headings
    }
    return {heading: "\n".join(filter(None, both)) for heading, both in texts.items() if any(both)}
