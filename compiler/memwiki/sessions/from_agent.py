"""Facts in the agent's words: outcomes, what is open, decisions and dead ends."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from memwiki.sessions import cues, work
from memwiki.sessions.facts import Fact, Section
from memwiki.sessions.from_user import is_pleasantry, says_little
from memwiki.sessions.requests import read_request
from memwiki.sessions.statements import Statement, statements
from memwiki.sessions.turns import Turn
from memwiki.text.cutting import shorten

# A commit or a pull request, which the next agent cannot guess.
_REFERENCE = re.compile(r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,12}\b|/(?:pull|merge_requests)/\d")
_MOST_NOTES = 60
_LESSONS = {Section.DEAD_ENDS: 6.5, Section.DECISIONS: 5.0}
_WEIGHT_OF_SUMMARY = {"recap": 9.0, "plan": 4.0, "compaction": 3.0, "report": 3.0}
_LABEL_OF_SUMMARY = {"plan": "Approved plan: ", "report": "Subagent: "}
# Where each kind of text stands within a turn, after the prompt.
_REPLIES, _SUMMARIES, _NOTES = 1_000, 800_000, 900_000


@dataclass(frozen=True)
class Moment:
    """A turn, and how much it still bears on the present."""

    turn: Turn
    index: int
    recency: float
    is_present: bool  # it belongs to the current request
    leads_up: bool  # the current request follows from it
    is_last: bool
    later_edits: int  # how many later turns edited files
    is_undone: bool  # the user had its edits reverted
    later_chores: frozenset[str]  # such as `push`, if a later turn did that

    @property
    def weight(self) -> float:
        """That of its reply's first statement."""
        if self.is_present:
            return 13.0
        if self.turn.edits:
            return (7.0 + 3.0 / (1 + self.later_edits)) * self.recency
        # An answer that led to nothing matters less, the more work has followed it.
        return 8.0 if self.leads_up else (2.0 + 2.0 / (1 + self.later_edits / 2)) * self.recency

    @property
    def is_open(self) -> bool:
        """What was left open at or after the last edits is likely to be open still."""
        return self.is_last or (not self.later_edits and (self.turn.edits or self.is_present))

    @property
    def is_recent(self) -> bool:
        """Too little has been done since for what it put off to be done by now."""
        return self.later_edits <= 2

    @property
    def home(self) -> Section:
        return Section.STATE if self.is_present else Section.STORY

    def has_seen_to(self, step: Statement) -> bool:
        """Whether a step such as "Ready to push" has been taken since."""
        chores = set(cues.HOUSEKEEPING.findall(step.folded))
        return bool(chores) and chores <= self.later_chores and not cues.WORK.search(step.folded)

    def fact(self, section: Section, text: str, weight: float, place: int) -> Fact:
        if self.is_undone and section != Section.DEAD_ENDS:
            section, weight = Section.STORY, min(weight, 7.0)
        return Fact(section, text, weight, self.index, place, leads=place == _REPLIES)


def agent_facts(turns: list[Turn], recency: list[float], current: range) -> Iterator[Fact]:
    # The answers that led up to a request are history once it has been worked on.
    present = next((at for at in current if turns[at].edits), current[-1] if current else 0)
    # A request that has no answer yet leaves the turn before it as the last known state.
    spoken = [at for at, turn in enumerate(turns) if not (at and is_pleasantry(turn))]
    answered = [at for at in spoken if turns[at].replies or turns[at].notes]
    present = min([present, *answered[-1:]])
    undone = set(_undone(turns))
    chores = [work.chores(turn.calls) for turn in turns]
    for index, turn in ((at, turns[at]) for at in spoken):
        moment = Moment(
            turn,
            index,
            recency[index],
            is_present=index >= present,
            leads_up=index in current,
            is_last=index == spoken[-1],
            later_edits=sum(later.edits for later in turns[index + 1 :]),
            is_undone=index in undone,
            later_chores=frozenset().union(*chores[index + 1 :]),
        )
        for number, reply in enumerate(turn.replies, 1):
            # A further reply answers a background task's notice, and often only notes it.
            if number == 1 or not says_little(reply):
                yield from _reply(moment, reply, _REPLIES * number)
        yield from _notes(moment)
        yield from _summaries(moment)


def _undone(turns: list[Turn]) -> Iterator[int]:
    """The turns whose edits the user had taken back, with words such as "revert that"."""
    last_edit = None
    for index, turn in enumerate(turns):
        undoes = cues.UNDO_LAST.search(cues.normalise(read_request(turn.prompt).text))
        if (
            undoes
            and last_edit is not None
            and (turn.edits or any(map(work.undoes_edits, turn.calls)))
        ):
            yield last_edit
            last_edit = None
        elif turn.edits:
            last_edit = index


def summary_part(text: str) -> str:
    """A compaction summary without the scratch work and the harness's words around it."""
    text = text.rpartition("<summary>")[2].partition("</summary>")[0]
    head, has_label, rest = text.partition("Summary:\n")
    return rest if has_label and (len(head) < 400 or "Analysis:" in head) else text


def _reply(moment: Moment, reply: str, start: int) -> Iterator[Fact]:
    found = [it for it in statements(reply) if it.section or not it.narrates]
    for at, statement in enumerate(found):
        section, text = statement.section, statement.text
        weight = moment.weight * _prominence(found, at)
        if section == Section.NEXT and moment.has_seen_to(statement):
            continue
        if moment.leads_up and not moment.is_present and cues.BARE_ANSWER.match(statement.folded):
            continue  # its question stands in another section
        if section in _LESSONS and not (
            at == 0 and moment.turn.edits and section != Section.DEAD_ENDS
        ):
            text = _with_question(statement, moment.turn) if at == 0 else text
            weight = max(weight, _lesson(statement, moment))
        elif moment.is_recent and cues.DEFERRED.search(statement.folded):
            section, weight = Section.NEXT, max(weight, 6.0 * moment.recency)
        elif section == Section.QUESTIONS:
            weight = 6.0 * moment.is_last  # else a later prompt has answered it
        elif section in (Section.NEXT, Section.STATE) and moment.is_open:
            weight = max(weight, 12.0 if moment.is_last else 9.0)
        elif section in (Section.NEXT, Section.STATE):
            caveat = 7.0 if section == Section.STATE and moment.turn.edits else 3.0
            section, weight = (
                moment.home,
                max(weight, caveat * moment.recency / (1 + moment.later_edits / 2)),
            )
        else:
            section = moment.home
        yield moment.fact(section, text, weight, start + at)


def _lesson(statement: Statement, moment: Moment) -> float:
    """What the agent itself tried or chose does not fade, unlike what it merely discussed."""
    weight = _LESSONS[statement.section or Section.DECISIONS]
    if cues.FIRST_HAND.search(statement.folded):
        return weight * 1.3
    return weight * moment.recency * _substance(statement)


def _prominence(found: list[Statement], at: int) -> float:
    """A reply gives its answer first, or just after a vague opening, and often sums up last."""
    statement, count = found[at], len(found)
    if at == 0 or (at == 1 and (not found[0].is_specific or len(found[0].text) < 60)):
        return _substance(statement) * 0.9**at
    is_fragment = statement.listed and not statement.text.endswith(".")
    share = (0.45 if is_fragment else 0.62) / (1 + at / 4)
    if _REFERENCE.search(statement.text):
        return max(share, 0.7)
    if cues.CONCLUSION.match(statement.folded):
        share = max(share, 0.8)
    elif at >= count - 2 and not statement.listed:
        share = max(share, 0.35)
    tells = cues.DONE.search(statement.folded) or cues.CAUSE.search(statement.folded)
    return share * (1.4 if tells else 1.0) * _substance(statement)


def _substance(statement: Statement) -> float:
    """Low for what says little, or leans on something that may not be chosen."""
    length = min(1.0, 0.55 + len(statement.text.encode()) / 200)
    return (
        length * (1.0 if statement.is_specific else 0.8) * (0.75 if statement.refers_back else 1.0)
    )


def _notes(moment: Moment) -> Iterator[Fact]:
    turn, notes = moment.turn, moment.turn.notes[-_MOST_NOTES:]
    causes = (
        at for at in reversed(range(len(notes))) if cues.CAUSE.search(cues.normalise(notes[at]))
    )
    last_cause = next(causes, None)
    for number, note in enumerate(notes):
        age = len(notes) - 1 - number
        for at, statement in enumerate(statements(note)[:20]):
            section, place = statement.section, _NOTES + 20 * number + at
            if section in _LESSONS:
                text = _with_question(statement, turn) if number == at == 0 else statement.text
                # A choice made in passing counts for less than one that a reply reports.
                weight = _lesson(statement, moment) * (0.7 if section == Section.DECISIONS else 1)
                yield moment.fact(section, text, weight, place)
            elif moment.is_last and not turn.replies:
                # The turn broke off, so its notes are all that is known of it.
                intends = section == Section.NEXT or statement.narrates
                weight = (11.0 if age == 0 else 0.0 if intends else 7.0) / (1 + at / 4 + age / 3)
                yield moment.fact(
                    Section.NEXT if intends else Section.STATE, statement.text, weight, place
                )
            elif not (statement.narrates or cues.UNDER_WAY.search(statement.folded)):
                sums_up = age == at == 0 and not turn.replies
                # Of the explanations in a long hunt, the last is the one that held.
                explains = number == last_cause and cues.CAUSE.search(statement.folded)
                weight = 3.6 if sums_up or explains else 1.9 * (at == 0 and age < 8)
                weight *= moment.recency * _substance(statement)
                yield moment.fact(Section.STORY, statement.text, weight, place)


def _summaries(moment: Moment) -> Iterator[Fact]:
    """Recaps, compaction summaries, approved plans and subagents' reports."""
    for kind, weight in _WEIGHT_OF_SUMMARY.items():
        is_pending = kind == "plan" and not (moment.turn.edits or moment.later_edits)
        is_state = kind == "recap" and moment.is_present
        home = Section.NEXT if is_pending else Section.STATE if is_state else Section.STORY
        fading = 2.0 if is_pending else 1.0 if moment.is_present else 0.5 * moment.recency
        for text in moment.turn.texts(kind)[-3:]:
            found = [it for it in statements(summary_part(text))[:40] if not it.narrates]
            for at, statement in enumerate(found):
                section = statement.section
                if section and section not in _LESSONS and not moment.is_open:
                    continue
                worth = (
                    weight * fading * (1.3 if section else 1 / (1 + at / 3)) * _substance(statement)
                )
                labelled = _LABEL_OF_SUMMARY.get(kind, "") * (at == 0) + statement.text
                yield moment.fact(section or home, labelled, worth, _SUMMARIES + at)


def _with_question(statement: Statement, turn: Turn) -> str:
    """A turn that opens with "That is too brittle" speaks of what the user has just asked."""
    asked = read_request(turn.prompt).text
    if statement.refers_back and asked.endswith("?"):
        return f"“{shorten(asked, 160)}” → {statement.text}"
    return statement.text
