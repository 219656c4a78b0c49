"""A handoff from a session's facts: what is open first, then as much of the story as fits.

Each part has several lengths. All start at their shortest, and grow in the order of their worth
until the room is used up. A part is quoted under a neutral heading unless structure labels it.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from msgspec.structs import replace

from memwiki.handoffs.headings import Heading, Sections
from memwiki.sessions.checks import as_line
from memwiki.sessions.facts import Check, Exchange, Facts
from memwiki.sessions.wording import (
    STATES,
    commit_line,
    end_of,
    finding_in,
    last_substantial,
    lead_of,
    quoted,
)
from memwiki.text.cutting import cut_between_blocks, shorten
from memwiki.text.markup import as_body, as_text, code
from memwiki_hooks.text import counted, size

_GAP = "*[… the rest is on the session's page]*"
_ESSENTIAL = 100.0


@dataclass
class _Part:
    heading: str
    # From the shortest to the longest, each with the worth of growing to it.
    forms: Sequence[tuple[float, Callable[[], str]]]
    text: str = ""
    task: int = -1  # the parts of one finished task stand under its first


def build_sections(facts: Facts, room: int, summary: Mapping[str, list[str]]) -> Sections:
    """Sections of at most `room` bytes in all. `summary` has a model's lines, if there are any."""
    parts = [*_state(facts), *_summary(summary), *_story(facts), *_notes(facts), *_records(facts)]
    steps = [(worth, part, form) for part in parts for worth, form in part.forms]
    used: set[str] = set()
    for _, part, form in sorted(steps, key=lambda step: -step[0]):
        if room < 40:
            break
        text = form()
        cost = size(text) - size(part.text) + (0 if part.text else 3 if part.task < 0 else 7)
        cost += 0 if part.heading in used else len(part.heading) + 6
        if len(text) > len(part.text) and cost <= room:
            part.text, room = text, room - cost
            used.add(part.heading)
    return {
        str(heading): _joined(heading, [part for part in parts if part.heading == heading])
        for heading in Heading
        if heading in used
    }


def _joined(heading: str, parts: list[_Part]) -> str:
    if heading in (Heading.STATE, Heading.ANSWER, Heading.FULLER, Heading.PLAN, Heading.FILES):
        return "\n\n".join(part.text for part in parts if part.text)
    lines: list[str] = []
    for task, run in groupby(parts, lambda part: part.task):
        texts = [text for text, _ in groupby(part.text or "…" for part in run)]
        lines += texts if task < 0 else ["\n    - ".join(texts)]
    is_story = heading in (Heading.CURRENT, Heading.EARLIER)
    return "\n".join(f"- {line}" for line, _ in groupby(lines) if is_story or line != "…")


def _line(heading: str, worth: float, text: str) -> _Part:
    return _Part(heading, [(worth, partial(as_text, text))])


def _state(facts: Facts) -> Iterator[_Part]:
    yield _line(Heading.STATE, _ESSENTIAL, STATES[facts.state])
    if facts.last_words:
        label = "The error" if facts.state == "error" else "The agent's last words"
        yield _line(Heading.STATE, 90, f"{label}: {quoted(facts.last_words, 500)}")
    if facts.recap:
        yield _line(Heading.STATE, 85, f"The client's recap: {quoted(facts.recap, 500)}")
    for place, item in enumerate(_open_items(facts)):
        yield _line(Heading.OPEN, 95 - 6 * place, item)


def _open_items(facts: Facts) -> Iterator[str]:
    if facts.question:
        yield f"The agent asked: {quoted(facts.question, 600)}"
    yield from (as_line(check) for check in facts.checks[:6] if _is_open(facts, check))
    # Outside git, or before any commit, every edit is uncommitted, and that is no news.
    if facts.commits and (later := [file.path for file in facts.files if not file.is_committed]):
        yield f"Edited after the last commit: {_some(later, 6)}."
    yield from (f"To do: {todo}" for todo in facts.todos)


def _is_open(facts: Facts, check: Check) -> bool:
    """A failure that edits and another run have followed has probably been dealt with."""
    later = facts.checks[: facts.checks.index(check)]
    is_overtaken = check.outdated and any(run.state != "failed" for run in later)
    return check.state == "failed" and check.turn >= facts.task_start and not is_overtaken


def _summary(summary: Mapping[str, list[str]]) -> Iterator[_Part]:
    for heading, lines in summary.items():
        yield from (_line(heading, 88 - 4 * place, line) for place, line in enumerate(lines))


def _story(facts: Facts) -> Iterator[_Part]:
    exchanges, answered = facts.exchanges, last_substantial(facts)
    latest = next((exchange for exchange in reversed(exchanges) if exchange.answer), None)
    committing = sorted({commit.turn for commit in facts.commits})
    for at, exchange in enumerate(exchanges):
        age, is_current = len(exchanges) - 1 - at, exchange.turn >= facts.task_start
        is_chore = (
            exchange.turn in committing and len(exchange.request) < 40 and not exchange.has_edits
        )
        is_needed = not (at and age) or exchange is answered
        standing = 35 if is_needed else -45 if is_chore and not is_current else 0
        is_quoted = exchange is answered or exchange is latest
        part = _exchange(replace(exchange, answer="") if is_quoted else exchange, age, standing)
        if not is_current:
            part.heading, part.task = (
                Heading.EARLIER,
                sum(turn < exchange.turn for turn in committing),
            )
        yield part
    if answered and latest:
        later = sum(exchange.turn > latest.turn for exchange in exchanges)
        requests = counted(later, "request").removeprefix("1 ")
        note = f"*Given before the last {requests} above.*\n\n" if later else ""
        yield _answer(Heading.ANSWER, latest.answer, note)
        if answered is not latest:
            note = f"*Earlier, to* {as_text(quoted(answered.request, 60))}\n\n"
            yield _answer(Heading.FULLER, answered.answer, note if answered.request else "")
    if facts.plan:
        is_current = not committing or facts.task_start <= committing[0]
        sizes = [(75, 500), (45 if is_current else 15, 1200), (12, 2500)]
        yield _Part(
            Heading.PLAN, [(worth, partial(_quote, facts.plan, most)) for worth, most in sizes]
        )


def _answer(heading: str, answer: str, note: str) -> _Part:
    sizes = [(92, 900), (80, 1600), (68, 2400), (30, 3200), (18, 4400)]
    return _Part(heading, [(worth, partial(_quote, answer, most, note)) for worth, most in sizes])


def _notes(facts: Facts) -> Iterator[_Part]:
    """What the agent found on its way, in work that no later turn has committed."""
    committed = max((commit.turn for commit in facts.commits), default=0)
    findings = [
        finding
        for exchange in facts.exchanges
        if exchange.turn >= max(facts.task_start, committed)
        for note in exchange.notes[-40:]
        if len(finding := finding_in(note, 320)) > 60 and finding[:60] not in facts.last_words
    ][-12:]
    for at, finding in enumerate(findings):
        yield _line(Heading.NOTES, 20 + 24 / (1 + (len(findings) - at) / 8), finding)


def _exchange(exchange: Exchange, age: int, standing: float) -> _Part:
    """The user's words come before the agent's, and what is recent before what is old."""
    nearness = 1 / (1 + age / 5)
    lengths = [
        # Its worth, and the characters for the request, the answer's start and the answer's end.
        (55 + 30 * nearness + standing, 160, 0, 0),
        (35 + 45 * nearness + min(standing, 0), 160, 150, 0),
        (22 + 55 * nearness + min(standing, 0), 160, 150, 220),
        (22 + 40 * nearness + standing, 420, 150, 220),
        (10 + 40 * nearness + min(standing, 0), 420, 330, 440),
        (5 + 20 * nearness + standing, 1000, 600, 600),
    ]
    forms = [(worth, partial(_exchange_line, exchange, *rooms)) for worth, *rooms in lengths]
    return _Part(Heading.CURRENT, forms)


def _exchange_line(exchange: Exchange, for_request: int, for_start: int, for_end: int) -> str:
    line = quoted(exchange.request, for_request)
    if exchange.replies_to:
        line += f" (after {quoted(exchange.replies_to, min(for_request, 300))})"
    if for_start and (start := lead_of(exchange.answer, for_start)):
        line += f" → {start}"
        if (end := end_of(exchange.answer, for_end)) and end[:30] not in start:
            line += f" … {end}"
    return as_text(line)


def _quote(markdown: str, most: int, note: str = "") -> str:
    kept = cut_between_blocks(markdown, most, _GAP)
    if kept == _GAP:
        kept = f"{lead_of(markdown, most) or shorten(markdown, most)}\n\n{_GAP}"
    first, gap, rest = kept.partition(_GAP)
    return note + as_body(first + gap + rest.replace(_GAP, "*[…]*"))


def _records(facts: Facts) -> Iterator[_Part]:
    for age, decision in reversed(list(enumerate(reversed(facts.decisions)))):
        yield _line(Heading.DECISIONS, 80 - 5 * age, shorten(decision, 400))
    for age, refusal in reversed(list(enumerate(reversed(facts.refusals)))):
        yield _line(Heading.REFUSED, 75 - 10 * age, refusal)
    for place, check in enumerate(
        check for check in facts.checks[:5] if not _is_open(facts, check)
    ):
        yield _line(Heading.CHECKS, 86 - 22 * place - 20 * check.outdated, as_line(check))
    for age, commit in reversed(list(enumerate(reversed(facts.commits)))):
        yield _line(Heading.COMMITS, 87 / (1 + age / 5), shorten(commit_line(commit), 110))
    if facts.commits:
        pushed = "Pushed." if facts.is_pushed else "No push was seen after the last commit."
        total = f"{len(facts.commits)} commits in all. " if len(facts.commits) > 2 else ""
        yield _line(Heading.COMMITS, 86, total + pushed)
    for request in facts.pull_requests[-4:]:
        yield _line(Heading.COMMITS, 89, f"Pull request {request.url} {request.title}")
    if paths := [file.path for file in facts.files]:
        counts = ((93, 4), (60, 10), (25, 25))
        yield _Part(Heading.FILES, [(worth, partial(_some, paths, most)) for worth, most in counts])


def _some(paths: list[str], most: int) -> str:
    more = f" and {len(paths) - most:,} more" if len(paths) > most else ""
    return ", ".join(map(code, paths[:most])) + more
