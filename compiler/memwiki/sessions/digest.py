"""The digest of one session: everything that its page and its handoff are written from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from memwiki.sessions import cues, work
from memwiki.sessions.checks import Check, last_checks
from memwiki.sessions.facts import ABRUPT_ENDINGS, Fact, Section
from memwiki.sessions.from_agent import agent_facts
from memwiki.sessions.from_user import (
    current_turns,
    goal_turn,
    is_idle,
    is_pleasantry,
    main_sentence,
    user_facts,
)
from memwiki.sessions.prose import sentences
from memwiki.sessions.requests import read_request
from memwiki.sessions.statements import statements
from memwiki.sessions.timeline import merge
from memwiki.sessions.turns import Turn, split_turns
from memwiki.text.cutting import shorten
from memwiki_hooks.observation import Observation
from memwiki_hooks.text import one_line

LONGEST_TITLE = 80
# Of a very long session, the first and the last turns are read.
_FIRST_TURNS = 20
_LAST_TURNS = 130
_LOOK_UP_CHARACTERS = 1200
_LAST = 1_000_000  # a place after all others in a turn


@dataclass(frozen=True)
class Digest:
    title: str
    turns: list[Turn]
    facts: list[Fact]
    checks: list[Check]
    files: list[work.EditedFile]
    commits: list[str]
    branch: str
    commit: str
    asked: float  # when the last turn that was more than small talk began
    updated: float
    ended: bool
    minor: bool
    received: list[str]  # the handoffs that this session was given

    @property
    def outcome(self) -> str:
        """One sentence on where things stand."""
        states = (fact for fact in self.facts if fact.section == Section.STATE)
        best = max(states, key=lambda fact: (len(fact.text) > 40, fact.weight), default=None)
        return shorten(best.text, 200) if best else ""


def digest(observations: Iterable[Observation], root: str) -> Digest | None:
    """None for a session in which nothing was asked or changed."""
    events = merge(observations)
    turns = split_turns(events)
    if not any(turn.prompt or turn.edits for turn in turns):
        return None
    calls = [event for event in events if event["kind"] == "tool"]
    checks, files, commits = (
        last_checks(calls, root),
        work.edited_files(events, root),
        work.commits(calls),
    )
    read = turns[:_FIRST_TURNS] + turns[_FIRST_TURNS:][-_LAST_TURNS:]
    read = [turn for index, turn in enumerate(read) if not is_idle(read, index)] or read
    content = (event for event in events if event["kind"] not in ("start", "end"))
    # A session that wandered into another repository is still about its own.
    places = [it["place"] for it in content if "place" in it and it["place"]["root"] == root]
    boundaries = [it for it in events if it["kind"] in ("start", "prompt", "end")]
    return Digest(
        title=_title(events, turns, files),
        turns=turns,
        facts=[*_spoken_facts(read), *_recorded_facts(read, calls, checks, files, commits)],
        checks=checks,
        files=files,
        commits=commits,
        branch=places[-1]["branch"] if places else "",
        commit=places[-1]["commit"] if places else "",
        asked=next((turn.at for turn in reversed(read) if not is_pleasantry(turn)), turns[0].at),
        updated=max([turns[-1].at, *(event["at"] for event in turns[-1].events)]),
        ended=[it["kind"] for it in boundaries if "subagent" not in it][-1:] == ["end"],
        minor=not (files or commits) and _is_look_up(read),
        received=list(dict.fromkeys(path for it in boundaries for path in it.get("received", []))),
    )


def _spoken_facts(turns: list[Turn]) -> Iterator[Fact]:
    recency = [0.65 + 0.35 * (index + 1) / len(turns) for index in range(len(turns))]
    yield from user_facts(turns, recency)
    yield from agent_facts(turns, recency, current_turns(turns))


def _recorded_facts(
    turns: list[Turn],
    calls: list[Observation],
    checks: list[Check],
    files: list[work.EditedFile],
    commits: list[str],
) -> Iterator[Fact]:
    if ending := _abrupt_ending(turns[-1]):
        yield Fact(Section.STATE, ending, 14, len(turns), _LAST)
    # Agents abandon a list without closing its items.
    working = [turn for turn in turns if turn.edits or any("todos" in it for it in turn.calls)]
    is_kept_up = any("todos" in call for turn in working[-3:] for call in turn.calls)
    for place, todo in enumerate(work.open_todos(calls) if is_kept_up else []):
        started = " (in progress)" if todo["status"] == "in_progress" else ""
        text = f"Todo: {one_line(todo['text'])}{started}"
        yield Fact(Section.NEXT, text, 10 / (1 + place / 5), len(turns), place)
    for place, check in enumerate(checks):
        weight = (12 if check.state == "failed" else 9) / (
            1 + place * (1.5 if check.outdated else 0.5)
        )
        yield Fact(Section.CHECKS, describe_check(check), weight * (place < 6), place=place)
    for place, file in enumerate(files):
        weight = (7 + min(file.edits, 4)) / (1 + place / 4)
        yield Fact(Section.FILES, _code(file.path), weight, place=place)
    if branch := work.new_branch(calls):
        yield Fact(Section.COMMITS, f"Created branch `{branch}`", 7, turn=-1)
    for age, commit in enumerate(reversed(commits)):
        name, _, subject = commit.partition(" ")
        yield Fact(
            Section.COMMITS, f"`{name}` {shorten(subject, 100)}", 9 / (1 + age / 4), place=-age
        )


def describe_check(check: Check) -> str:
    verdict = "gave no clear result" if check.state == "unknown" else check.state
    since = ", before later edits" if check.outdated else ""
    return f"{_code(check.command)} {verdict}{since}{': ' if check.detail else ''}{check.detail}"


def _code(text: str) -> str:
    return "`" + one_line(text).replace("`", "'") + "`"


def _abrupt_ending(turn: Turn) -> str:
    errors = turn.texts("error")[-1:] if turn.ending == "error" else []
    return (
        f"{ABRUPT_ENDINGS.get(turn.ending, '')} {shorten(one_line(''.join(errors)), 160)}".strip()
    )


def _is_look_up(turns: list[Turn]) -> bool:
    """A quick question, which must not take the place of real work."""
    asked = [cues.normalise(read_request(turn.prompt).text) for turn in turns]
    calls = [call for turn in turns for call in turn.calls]
    said = "\n\n".join(reply for turn in turns for reply in turn.replies)
    is_short = len(turns) <= 2 and len(calls) < 8 and len(said) < _LOOK_UP_CHARACTERS
    asks_for_work = any(
        len(text) > 200
        or (cues.WORK.search(cues.NOT_WORK.sub("", text)) and not cues.QUESTION.match(text))
        for text in asked
    )
    has_plans = any("todos" in call or call.get("action") == "plan" for call in calls)
    leads_on = any(it.section in (Section.NEXT, Section.DEAD_ENDS) for it in statements(said))
    return is_short and not (asks_for_work or has_plans or (leads_on and calls))


def _title(events: list[Observation], turns: list[Turn], files: list[work.EditedFile]) -> str:
    given = [event["text"] for event in events if event["kind"] == "title" and event.get("text")]
    if given:
        return shorten(one_line(given[-1]), LONGEST_TITLE)
    goal = goal_turn(turns)
    request = read_request("" if goal is None else turns[goal].prompt)
    main = main_sentence(request)
    # "Here is the error: … Can you fix it?"
    is_vague = request.sentences and read_request(request.sentences[main]).topic_words < 4
    if request.pasted and (is_vague or not request.names_task):
        text = request.pasted.strip("“”")
    elif request.sentences:
        is_terse = read_request(request.sentences[main]).topic_words < 3  # "Make it stream."
        text = request.sentences[main - 1 if main and is_terse else main]
    elif said := [it for turn in turns for reply in turn.replies for it in sentences(reply)]:
        text = said[0].text
    else:
        text = f"Work on {files[0].path}" if files else one_line(turns[0].prompt)
    if len(text) > LONGEST_TITLE and (asks := cues.REQUEST.search(cues.normalise(text))):
        text = text[asks.start() :] if len(text) - asks.start() > 30 else text
    while (shorter := cues.COURTESY.sub("", text)) != text and len(shorter) > 10:
        text = shorter
    text = shorten(text.replace("`", ""), LONGEST_TITLE).rstrip(".:")
    return (text[0].upper() + text[1:] if text.partition(" ")[0].isalpha() else text) or "Untitled"
