"""What related handoffs add to one. Added when it is given, so that no page quotes another."""

from collections.abc import Iterator

from memwiki.core.times import parse_time
from memwiki.handoffs.offers import Handoff
from memwiki.sessions.facts import ABRUPT_ENDINGS, Section
from memwiki.text import sections
from memwiki.wiki.generated import EARLIER, current_text
from memwiki_hooks.briefing.compose import cut

_INHERITED = (Section.GOAL, Section.CONSTRAINTS, Section.DEAD_ENDS, Section.DECISIONS)
_BESIDE_WRITTEN = (
    Section.GOAL,
    Section.CONSTRAINTS,
    Section.CHECKS,
    Section.FILES,
    Section.COMMITS,
)
_SINCE_WRITTEN = (Section.CURRENT, Section.STATE, Section.NEXT)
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
    parts = []
    for heading, texts in _sources(handoff, handoffs):
        news = {title: text for title, text in texts.items() if text not in said}
        said += "".join(news.values())
        parts += [f"## {heading}"] if news else []
        parts += [f"{title}:\n{text}" for title, text in news.items()]
    return "\n\n".join(parts)


def _sources(handoff: Handoff, handoffs: list[Handoff]) -> Iterator[tuple[str, dict[str, str]]]:
    if twin := compiled_twin(handoff, handoffs):
        went_on = has_gone_on(twin, handoff)
        heading = "The session went on after this" if went_on else "As recorded in that session"
        yield heading, _excerpt(twin, _SINCE_WRITTEN * went_on + _BESIDE_WRITTEN)
    line = _ancestors(twin or handoff, handoffs)
    # The first sessions set the goal, so they come first and are the last to be cut.
    for session in line[:_FIRST_ANCESTORS] + line[_FIRST_ANCESTORS:][-_LAST_ANCESTORS:]:
        texts: dict[str, str] = {}
        for it in session:
            if not it.entry.written:
                unsettled = _unsettled(twin or handoff) if session is line[-1] else ()
                texts |= _excerpt(it, _INHERITED + unsettled)
            elif it.state != "closed" and not it.entry.minor:
                texts.setdefault(
                    "Its written handoff", cut(it.page.prose.lstrip("# "), _LARGEST_WRITTEN)
                )
        yield f"Carried over from “{session[0].entry.title}”", texts


def _unsettled(handoff: Handoff) -> tuple[Section, ...]:
    """The sections of its predecessor that still hold, because this session did not get to them."""
    told = _excerpt(handoff, (Section.STATE, Section.STORY, Section.CHECKS))
    is_abrupt = any(it in told.get(Section.STATE, "") for it in ABRUPT_ENDINGS.values())
    broke_off_at_once = is_abrupt and Section.STORY not in told
    checks = () if Section.CHECKS in told else (Section.CHECKS,)
    return (Section.STATE, Section.NEXT) * broke_off_at_once + checks


def title_of_work(handoff: Handoff, handoffs: list[Handoff]) -> str:
    """A session that was only told to continue goes by the title of what it continued."""
    line = [handoff, *(session[0] for session in reversed(_ancestors(handoff, handoffs)))]
    named = (it for it in line if not line[1:] or it.entry.written or _excerpt(it, (Section.GOAL,)))
    return next(named, handoff).entry.title


def _ancestors(handoff: Handoff, handoffs: list[Handoff]) -> list[list[Handoff]]:
    """The handoffs of each session that this one carries on, oldest session first."""
    line: list[list[Handoff]] = []
    seen, key = {handoff.entry.session, ""}, handoff.entry.continues
    while key not in seen and (session := [it for it in handoffs if it.entry.session == key]):
        seen.add(key)
        if sound := [earlier for earlier in session if not earlier.is_wrong]:
            line.insert(0, sound)
        key = max(it.entry.continues for it in session)
    return line


def _excerpt(handoff: Handoff, titles: tuple[Section, ...]) -> dict[str, str]:
    """What lasts is also taken from an earlier version of the page."""
    earlier = [title + EARLIER for title in titles if title in _INHERITED]
    found = sections.excerpt(current_text(handoff.page), [*titles, *earlier])
    parts = {str(title): (found.get(title), found.get(title + EARLIER)) for title in titles}
    return {title: "\n".join(filter(None, both)) for title, both in parts.items() if any(both)}
