"""Facts in the user's words: the goal, the current request, constraints and corrections."""

from collections.abc import Iterator

from memwiki.digest import cues
from memwiki.digest.facts import Fact, Section
from memwiki.digest.prose import sentences, shorten
from memwiki.digest.requests import Request, read_request
from memwiki.digest.turns import Turn

_MOST_SENTENCES = 30


def goal_turn(turns: list[Turn]) -> int | None:
    """The first turn that names a task; failing that, the first that says anything."""
    requests = [read_request(turn.prompt) for turn in turns]
    named = (index for index, request in enumerate(requests) if request.names_task)
    spoken = (index for index, request in enumerate(requests) if request.topic_words)
    return next(named, next(spoken, None))


def current_turn(turns: list[Turn]) -> int | None:
    """The last turn that names a task or accepts a proposal: "commit" does neither."""
    for index in reversed(range(len(turns))):
        request = read_request(turns[index].prompt)
        if request.names_task or request.pasted_error or accepted_proposal(turns, index):
            return index
        if request.topic_words and turns[index].edits:
            return index
    return None


def accepted_proposal(turns: list[Turn], index: int) -> str:
    """What a short "yes" refers to: the offer or question that ended the turn before."""
    request = read_request(turns[index].prompt)
    if not index or request.topic_words > 4 or not cues.ASSENT.match(cues.normalise(request.text)):
        return ""
    ending = sentences("\n\n".join(turns[index - 1].replies))[-3:]
    offers = [it for it in ending if it.text.endswith("?") or cues.OFFER.search(it.folded)]
    return offers[-1].text if offers else ""


def main_sentence(request: Request) -> int:
    """Which sentence asks for something. People often describe the situation first."""

    def strength(index: int) -> int:
        folded = cues.normalise(request.sentences[index])
        return bool(cues.REQUEST.search(folded)) + bool(cues.WORK.search(folded))

    return max(range(min(len(request.sentences), 3)), key=strength, default=0)


def user_facts(turns: list[Turn], recency: list[float]) -> Iterator[Fact]:
    goal, current = goal_turn(turns), current_turn(turns)
    for index, turn in enumerate(turns):
        request = read_request(turn.prompt)
        proposal = accepted_proposal(turns, index)
        if index in (goal, current):
            section, weight = Section.GOAL if index == goal else Section.CURRENT, 14.0
        else:
            section, weight = Section.STORY, _importance(turns, index) * recency[index]
        if proposal:
            agreed = f"Agreed to: {proposal}"
            yield Fact(section, agreed, weight if index == current else weight / 2, index, 99)
        if request.topic_words or (proposal and index == current):
            yield from _sentences(turn, index, section, weight)
        if request.pasted_error:
            error = request.pasted_error.replace("`", "'")
            share = 0.6 if index in (goal, current) or not request.sentences else 0.3
            yield Fact(section, f"Pasted: `{error}`", weight * share, index, 98)
        for answer in "\n".join(turn.texts("answer")).splitlines():
            yield Fact(Section.DECISIONS, f"The user chose: {shorten(answer)}", 8, index)


def _importance(turns: list[Turn], index: int) -> float:
    """A request that led to edits matters more than a question that was answered."""
    turn = turns[index]
    was_taken_up = index + 1 < len(turns) and bool(accepted_proposal(turns, index + 1))
    if turn.edits or turn.interjected or was_taken_up:
        return 7.0
    return 3.5 if read_request(turn.prompt).text.endswith("?") else 4.5


def _sentences(turn: Turn, index: int, section: Section, weight: float) -> Iterator[Fact]:
    request = read_request(turn.prompt)
    main = main_sentence(request)
    rules = 0
    for place, sentence in enumerate(request.sentences[:_MOST_SENTENCES]):
        share = 1.0 if place == main else 0.75 / (1 + max(place - 1, 0) / 3)
        states_task = place == main and section != Section.STORY
        if not states_task and _is_constraint(sentence, turn, place):
            strength = max(8.5 / (1 + rules / 6), weight * share)
            yield Fact(Section.CONSTRAINTS, sentence, strength, index, place, quoted=True)
            rules += 1
        else:
            yield Fact(section, sentence, weight * share, index, place, quoted=True)


def _is_constraint(sentence: str, turn: Turn, place: int) -> bool:
    folded = cues.normalise(sentence)
    if folded.endswith("?") and not cues.REQUEST.search(folded):
        return False
    corrects = place == 0 and (turn.interjected or bool(cues.CORRECTION.match(folded)))
    return corrects or bool(cues.RULE.search(folded))
