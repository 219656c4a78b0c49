"""A workstream's events as text, whole or within a size limit."""

from collections.abc import Container, Iterable, Sequence

from memwiki.core.times import minute
from memwiki.workstreams.events import Event, matches
from memwiki_hooks.briefing.compose import cut
from memwiki_hooks.text import clip, counted, one_line, size

LARGEST_NEWS = 4800  # of a briefing's bytes; the rest is for the handoff, pins and rules
_CONVERSATION = ("prompt", "reply")
_LONGEST_SPEECH, _LONGEST_OTHER = 1000, 300

Numbered = tuple[int, Event]


def select(events: Sequence[Event], query: str = "", start: int = 1) -> list[Numbered]:
    """A number is the event's place in the whole ledger."""
    numbered = list(enumerate(events, 1))[max(start - 1, 0) :]
    return [(number, event) for number, event in numbered if matches(event, query)]


def entry(number: int, event: Event) -> str:
    """Further lines are indented, so that no text can pass for an entry of its own."""
    text = event.text.replace("\n", "\n    ")
    return f"[{number}] {minute(event.at)}, {event.agent}, {event.kind}: {text}".rstrip()


def summary(events: Sequence[Event]) -> str:
    """The start of the first request."""
    return cut(next((one_line(event.text) for event in events if event.kind == "prompt"), ""), 60)


def page(events: Iterable[Numbered], limit: int) -> str:
    """The first events that fit, and where to go on."""
    entries: list[str] = []
    for number, event in events:
        text = cut(entry(number, event), limit)
        if entries and size("\n".join([*entries, text])) > limit:
            return "\n".join([*entries, f"More follows: ask again with start={number}."])
        entries.append(text)
    return "\n".join(entries)


def news(name: str, events: Sequence[Event], known: Container[str] = ()) -> str:
    """The unknown events. If too many: the first request, the last steps, then the conversation."""
    unseen = [(number, event) for number, event in enumerate(events, 1) if event.id not in known]
    if not unseen:
        return ""
    heading = (
        f"## Workstream {name}\n\nThis session continues it. Its other sessions have "
        f"{counted(len(unseen), 'event')} to tell of. Missing numbers and […] mark what is left "
        f"out. For all of it, call the workstream tool with name={name} and start={unseen[0][0]}, "
        f"or run `memwiki workstream show {name} --start {unseen[0][0]}`.\n"
    )
    entries = {number: entry(number, event) for number, event in unseen}
    if size("\n".join([heading, *entries.values()])) > LARGEST_NEWS:
        entries = _most_useful(unseen, LARGEST_NEWS - size(heading))
    return "\n".join([heading, *(entries[number] for number in sorted(entries))])


def _most_useful(events: list[Numbered], room: int) -> dict[int, str]:
    newest_first = events[::-1]
    conversation = [
        (number, event) for number, event in newest_first if event.kind in _CONVERSATION
    ]
    by_worth = [*conversation[:2], *conversation[-1:], *newest_first[:5], *conversation]
    entries = {}
    for number, event in dict([*by_worth, *newest_first]).items():
        longest = _LONGEST_SPEECH if event.kind in _CONVERSATION else _LONGEST_OTHER
        text = cut(entry(number, event._replace(text=clip(event.text, longest))), longest * 3 // 2)
        if size(text) < room:
            entries[number], room = text, room - size(text) - 1
    return entries
