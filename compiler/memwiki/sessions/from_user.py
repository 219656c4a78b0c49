"""Facts in the user's words: the goal, the current request, constraints and corrections."""

import re
from collections.abc import Iterator

from memwiki.sessions import cues
from memwiki.sessions.facts import Fact, Section
from memwiki.sessions.prose import plain
from memwiki.sessions.requests import Request, read_request
from memwiki.sessions.statements import statements
from memwiki.sessions.turns import Turn
from memwiki.text.cutting import shorten
from memwiki_hooks.text import size

_MOST_SENTENCES = 60
_BRIEF_CHARACTERS = 400
_FEW_BYTES = 70


def goal_turn(turns: list[Turn]) -> int | None:
    """The first turn that names a task; failing that, the first that says anything."""
    requests = [read_request(turn.prompt) for turn in turns]
    named = (
        index for index, request in enumerate(requests) if request.names_task or request.pasted
    )
    spoken = (index for index, request in enumerate(requests) if request.topic_words)
    return next(named, next(spoken, None))


def is_idle(turns: list[Turn], index: int) -> bool:
    """A greeting, a thank-you or a farewell, which changed nothing."""
    turn, request = turns[index], read_request(turns[index].prompt)
    is_empty = not (request.topic_words or request.pasted or accepted_proposal(turns, index))
    is_brief = sum(map(len, turn.replies)) < 200 and not (turn.calls or turn.notes)
    is_plain = all(event["kind"] == "reply" for event in turn.events)
    return is_empty and is_brief and is_plain and not cues.CARRY_ON.search(turn.prompt.lower())


def is_pleasantry(turn: Turn) -> bool:
    """A few words and a few back, in any language, with nothing asked and nothing done."""
    request, reply = read_request(turn.prompt), " ".join(turn.replies)
    is_only_talk = all(event["kind"] == "reply" for event in turn.events)
    if not (is_only_talk and reply and says_little(reply)) or request.pasted:
        return False
    folded = cues.normalise(request.text)
    asks = folded.endswith(("?", "？")) or cues.WORK.search(folded) or cues.QUESTION.match(folded)
    return size(folded) <= _FEW_BYTES and not asks


def says_little(reply: str) -> bool:
    is_short = size(reply) <= _FEW_BYTES
    return is_short and not any(it.section or it.is_specific for it in statements(reply))


def current_turns(turns: list[Turn]) -> range:
    """The last task, with the prompts that led up to it if it does not explain itself."""
    last = next((at for at in reversed(range(len(turns))) if _sets_task(turns, at)), None)
    if last is None:
        return range(0)
    first = last
    while first and last - first < 2 and _leans_on_previous(turns, first):
        first -= 1
    return range(first, last + 1)


def _sets_task(turns: list[Turn], index: int) -> bool:
    """Housekeeping such as "commit that" sets none."""
    turn, request = turns[index], read_request(turns[index].prompt)
    if turn.edits and request.topic_words:
        return True
    if _is_housekeeping(request) or (index and is_pleasantry(turn)):
        return False
    return bool(request.names_task or request.pasted or accepted_proposal(turns, index))


def _leans_on_previous(turns: list[Turn], index: int) -> bool:
    request = read_request(turns[index].prompt)
    agrees = request.topic_words <= 6 and cues.ASSENT.match(cues.normalise(request.text))
    is_aside = turns[index].interjected and turns[index - 1].ending != "interrupt"
    is_fix = turns[index].edits and "commit" not in request.text  # "fix the linters on the PR"
    is_chore = _is_housekeeping(request) and not is_fix
    return bool(agrees or is_aside or is_chore or not request.names_task)


def _is_housekeeping(request: Request) -> bool:
    return len(request.text) < 120 and bool(cues.HOUSEKEEPING.search(cues.normalise(request.text)))


def accepted_proposal(turns: list[Turn], index: int) -> str:
    """What a short "yes" refers to: the offer or question that ended the turn before."""
    request = read_request(turns[index].prompt)
    if not index or request.topic_words > 4 or not cues.ASSENT.match(cues.normalise(request.text)):
        return ""
    if is_pleasantry(turns[index]):
        return ""
    reply = "\n\n".join(turns[index - 1].replies)
    if option := _chosen_option(request.text, reply):
        return option
    ending = statements(reply)[-3:]
    offers = [at for at, it in enumerate(ending) if it.section in (Section.QUESTIONS, Section.NEXT)]
    if not offers:
        return ""
    last = offers[-1]
    # "Want me to do that?" says nothing without what it follows.
    first = last - bool(last and cues.BARE_OFFER.search(ending[last].folded))
    return " ".join(it.text for it in ending[first : last + 1])


def _chosen_option(answer: str, reply: str) -> str:
    """The item of a numbered or lettered list that an answer such as "option 2" names."""
    if not (choice := cues.CHOICE.match(cues.normalise(answer))):
        return ""
    items = re.findall(rf"(?im)^[\s#*]*(?:option )?{choice[1]}\**[.):]\**\s+(.+)", reply)
    return shorten(plain(items[-1])) if items else ""


def main_sentence(request: Request) -> int:
    """Which sentence asks for something. People often describe the situation first."""

    def strength(index: int) -> int:
        folded = cues.normalise(request.sentences[index])
        return 2 * bool(cues.REQUEST.search(folded)) + bool(cues.WORK.search(folded))

    return max(range(min(len(request.sentences), 3)), key=strength, default=0)


def user_facts(turns: list[Turn], recency: list[float]) -> Iterator[Fact]:
    goal, current = goal_turn(turns), current_turns(turns)
    for index, turn in enumerate(turns):
        request = read_request(turn.prompt)
        proposal = accepted_proposal(turns, index)
        if index == goal or index in current:
            section, weight = Section.GOAL if index == goal else Section.CURRENT, 14.0
        else:
            section, weight = Section.STORY, _importance(turns, index) * recency[index]
        if proposal and (request.topic_words < 3 or index in current):
            agreed = f"Agreed to: {proposal}"
            yield Fact(section, agreed, weight if index in current else weight / 2, index, 99)
        if request.topic_words or (proposal and index in current):
            yield from _sentences(turn, index, section, weight)
        if request.pasted:
            share = 0.6 if section != Section.STORY else 0.3 if request.sentences else 0.45
            yield Fact(section, f"Pasted: {request.pasted}", weight * share, index, 98)
        for answer in "\n".join(turn.texts("answer")).splitlines():
            yield Fact(Section.DECISIONS, f"The user chose: {shorten(answer)}", 8, index)


def _importance(turns: list[Turn], index: int) -> float:
    """A request that led to edits matters more than a question that was answered."""
    turn = turns[index]
    was_taken_up = index + 1 < len(turns) and bool(accepted_proposal(turns, index + 1))
    if turn.edits or turn.interjected or was_taken_up:
        return 7.0
    request = read_request(turn.prompt)
    asks_for_work = cues.REQUEST.search(cues.normalise(request.text))
    weight = 5.0 if "?" not in request.text else 3.8 if asks_for_work else 2.4
    return weight * min(1.0, 0.5 + request.topic_words / 16)


def _sentences(turn: Turn, index: int, section: Section, weight: float) -> Iterator[Fact]:
    request = read_request(turn.prompt)
    main = main_sentence(request)
    rules, opening = 0, 0
    for place, sentence in enumerate(request.sentences[:_MOST_SENTENCES]):
        share = 1.0 if place == main else 0.75 / (1 + max(place - 1, 0) / 3)
        share *= 0.6 if request.is_document and place != main and section != Section.GOAL else 1
        if not read_request(sentence).topic_words and len(request.sentences) > 1:
            opening += place == opening and bool(cues.CORRECTION.match(cues.normalise(sentence)))
            continue  # "Thanks.", or the "No, stop!" before a correction
        asks_for_work = section == Section.CURRENT and cues.WORK.search(cues.normalise(sentence))
        states_task = place == main and (section == Section.GOAL or asks_for_work)
        if (not states_task or sentence in request.limits) and _is_constraint(
            sentence, turn, opens=place == opening
        ):
            strength = max(8.5 / (1 + rules / 6), weight * share)
            yield Fact(Section.CONSTRAINTS, sentence, strength, index, place, quoted=True)
            rules += 1
        else:
            yield Fact(section, sentence, weight * share, index, place, True, leads=place == main)


def _is_constraint(sentence: str, turn: Turn, *, opens: bool) -> bool:
    folded = cues.normalise(sentence)
    if folded.endswith("?") and not cues.REQUEST.search(folded):
        return False
    request, commands = read_request(turn.prompt), cues.IMPERATIVE.match(folded)
    forbids = cues.PROHIBITION.match(folded) and len(folded) < 60 and not _is_review(request)
    if sentence in request.limits or forbids:
        return True
    if cues.UNDO_LAST.search(folded) and not cues.RULE.search(folded):
        return False  # asked once, and done
    if request.is_document:
        return bool((commands or cues.OBLIGATION.search(folded)) and cues.RULE.search(folded))
    is_brief = len(request.text) < _BRIEF_CHARACTERS
    cuts_in = turn.interjected and is_brief and not folded.endswith("?")
    corrects = opens and (cuts_in or _is_rebuke(folded, request))
    limits = cues.LIMIT.search(folded) and not cues.REPORT.search(folded)
    is_own = is_brief or commands or cues.PERSONAL.search(folded)
    is_rule = cues.RULE.search(folded) or cues.REVOCATION.search(folded)
    return bool(corrects or (limits and is_own) or is_rule)


def _is_review(request: Request) -> bool:
    """In a review, "No lock protects it" is a finding."""
    return bool(request.is_document or cues.REVIEW.search(cues.normalise(request.text)))


def _is_rebuke(folded: str, request: Request) -> bool:
    return any(map(cues.CORRECTION.match, (folded, cues.normalise(request.text))))
