"""A digest as a session page: the whole story, turn by turn, within a size cap."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from memwiki.ledger.store import Header
from memwiki.sessions import work
from memwiki.sessions.arrange import arrange
from memwiki.sessions.checks import state_of
from memwiki.sessions.digest import Digest, describe_check
from memwiki.sessions.facts import Section
from memwiki.sessions.from_agent import summary_part
from memwiki.sessions.requests import read_request
from memwiki.sessions.selection import choose
from memwiki.sessions.statements import statements
from memwiki.sessions.turns import Turn
from memwiki.text.cutting import shorten
from memwiki.text.markup import as_quote, as_text, code, fenced
from memwiki.wiki.render import render
from memwiki_hooks.observation import Observation
from memwiki_hooks.text import clip, counted, one_line, size

LARGEST_PAGE = 60_000
_MOST_LISTED = 40
_FIRST_TURNS = 10
_ROOMS = (6000, 3000, 1500, 700)  # characters for each part of a turn, tried in this order
_STEP_CHARACTERS = 150
_MOST_PASTES = 2
# Rules, headings and tables look like a program's output, but belong to the prose around them.
_MARKDOWN_LINE = re.compile(r"\s*(?:-{3}|#{2,6} .*|\|.*\||(?:[-*] |\d+\. )?\*\*\w.*\*\*.*)?\s*")
_GLANCE = {Section.GOAL: "Goal", Section.STATE: "Outcome", Section.NEXT: "Next"}
_LABELS = {
    "report": "Subagent",
    "recap": "Recap",
    "compaction": "Context compacted",
    "plan": "Approved plan",
    "answer": "The user chose",
    "error": "Error",
}
_ENDINGS = {"interrupt": "Interrupted by the user.", "error": "Ended by an error."}


@dataclass(frozen=True)
class _Told:
    number: int
    at: float
    skipped: int  # how many turns before this one are left out
    prompt: list[str]
    steps: list[str]
    reply: str
    ending: str


def session_content(digest: Digest, header: Header, handoff_link: str) -> str:
    """Shorter turns first, then fewer of them."""
    glanced = choose((fact for fact in digest.facts if fact.section in _GLANCE), 900)
    values = {
        "digest": digest,
        "header": header,
        "link": handoff_link,
        "most_listed": _MOST_LISTED,
        "glance": {_GLANCE[key]: " ".join(lines) for key, lines in arrange(glanced).items()},
        "records": {
            "Checks": [as_text(describe_check(check)) for check in digest.checks[:10]],
            "Files": [code(file.path) for file in digest.files],
            "Commits": [as_text(f"`{it.replace(' ', '` ', 1)}") for it in digest.commits],
        },
    }
    count = len(digest.turns)
    rooms = [room for room in _ROOMS if room * count < LARGEST_PAGE * 2] or [_ROOMS[-1]]
    attempts = [(room, 150) for room in rooms] + [(_ROOMS[-1], most) for most in (75, 35, 15, 4)]
    for room, most in attempts:
        turns = list(_tell(digest.turns, header.root, room, most))
        if size(content := render("session", turns=turns, **values)) <= LARGEST_PAGE:
            break
    return content


def _tell(turns: list[Turn], root: str, room: int, most: int) -> Iterator[_Told]:
    skipped, first = max(len(turns) - most, 0), min(_FIRST_TURNS, most // 2)
    for index, turn in enumerate(turns):
        if not first <= index < first + skipped:
            yield _Told(
                number=index + 1,
                at=turn.at,
                skipped=skipped * (index == first + skipped),
                prompt=_prompt_blocks(turn.prompt, room),
                steps=_fewer(list(_steps(turn, root, room)), room // _STEP_CHARACTERS),
                reply=clip("\n\n".join(turn.replies), room),
                ending=_ENDINGS.get(turn.ending, ""),
            )


def _prompt_blocks(prompt: str, room: int) -> list[str]:
    """What was typed as quotations, and what was pasted as code."""
    runs = groupby(read_request(prompt).parts, lambda it: it[0] and not _is_markdown(it[1]))
    parts = [(is_pasted, "\n\n".join(text for _, text in run)) for is_pasted, run in runs]
    pastes = [at for at, (is_pasted, _) in enumerate(parts) if is_pasted]
    if len(pastes) > _MOST_PASTES:  # more likely one paste with prose in it
        whole = slice(pastes[0], pastes[-1] + 1)
        parts[whole] = [(True, "\n\n".join(text for _, text in parts[whole]))]
    paste_room = room if len(pastes) > _MOST_PASTES else room // 4
    return [
        fenced(clip(text, paste_room)) if is_pasted else as_quote(clip(text, room))
        for is_pasted, text in parts
    ]


def _is_markdown(paste: str) -> bool:
    return all(map(_MARKDOWN_LINE.fullmatch, paste.split("\n")))


def _steps(turn: Turn, root: str, room: int) -> Iterator[str]:
    """What happened on the way, without the narration and the looking around."""
    events = [event for event in turn.events if _is_step(event, turn)]
    for are_edits, group in groupby(events[-400:], lambda event: event.get("action") == "edit"):
        if not are_edits:
            yield from filter(None, (_step(event, room) for event in group))
        elif files := work.edited_files(group, root)[::-1]:
            more = f" and {counted(len(files) - 6, 'other')}" if len(files) > 6 else ""
            yield f"Edited {', '.join(code(file.path) for file in files[:6])}{more}."


def _is_step(event: Observation, turn: Turn) -> bool:
    if event["kind"] == "note":
        return event.get("text") not in turn.replies and bool(_telling(event.get("text", "")))
    if event["kind"] != "tool":
        return event["kind"] in _LABELS
    is_labelled = event.get("action") in ("edit", "plan", "answer") and event.get("ok", True)
    return is_labelled or "checks" in event or "commits" in event or work.undoes_edits(event)


def _step(event: Observation, room: int) -> str:
    if "commits" in event:
        return as_text(f"Committed `{event['commits'][-1].replace(' ', '` ', 1)}")
    if "checks" in event:
        state = state_of(event).replace("unknown", "no clear result")
        return f"Ran {code(shorten(' && '.join(event['checks']), 160))}: {state}."
    if "command" in event:
        return f"Ran {code(shorten(one_line(event['command']), 160))}."
    if event["kind"] == "note":
        return as_text(shorten(_telling(event["text"]), room // 3))
    said = " ".join(it.text for it in statements(summary_part(event.get("text", ""))))
    label = _LABELS[event.get("action") or event["kind"]]
    return f"*{label}:* {as_text(shorten(said, room // 2))}" if said else f"*{label}.*"


def _telling(note: str) -> str:
    return " ".join(it.text for it in statements(note) if it.section or not it.narrates)


def _fewer(steps: list[str], most: int) -> list[str]:
    steps = [step for step, _ in groupby(steps)]
    if len(steps) <= most + 1:
        return steps
    first = most // 3
    return [*steps[:first], f"*{len(steps) - most} more steps*", *steps[first - most :]]
