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
_PRESENT = (Heading.OPEN, Heading.ANSWER, Heading.FULLER, Heading.STANDING, Heading.NEXT)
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
    return next(filter(_names_its_work, line), handoff).entry.title


def _names_its_work(handoff: Handoff) -> bool:
    if not (stored := handoff.stored):
        return bool(topics(handoff.entry.title))
    facts = stored.facts
    has_own_title = facts.plan or facts.commits or facts.pull_requests
    return bool(has_own_title) or any(topics(exchange.request) for exchange in facts.exchanges)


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
                texts |= _excerpt(earlier, _LASTING)
                texts |= _still_true(earlier, twin or handoff) if session is line[-1] else {}
                texts |= _excerpt(earlier, (Heading.EARLIER,))
            elif earlier.state != "closed" and not earlier.entry.minor:
                written = cut(earlier.page.prose.lstrip("# "), _LARGEST_WRITTEN)
                texts.setdefault("Its written handoff", written)
        yield f"Carried over from “{session[0].entry.title}”", texts


def _still_true(predecessor: Handoff, handoff: Handoff) -> Sections:
    """The sections of its predecessor that still hold, because this session did not get to them."""
    has_answered = not handoff.sections.keys().isdisjoint((Heading.ANSWER, Heading.STANDING))
    texts = {} if has_answered else _excerpt(predecessor, _PRESENT)
    if Heading.CHECKS not in handoff.sections and not _failed_checks(handoff):
        if failed := _failed_checks(predecessor):
            texts.setdefault(str(Heading.OPEN), failed)
        texts |= _excerpt(predecessor, (Heading.CHECKS,))
    return texts


def _failed_checks(handoff: Handoff) -> str:
    lines = handoff.sections.get(Heading.OPEN, "").splitlines()
    return "\n".join(line for line in lines if line.startswith("- `") and "` failed" in line)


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
