"""What a user would have seen of a session, in one shape for all agents and machines."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from memwiki.search.analysis import parse_query, stemmed
from memwiki.sessions.timeline import merge
from memwiki_hooks.observation import Observation

_SAID = ("note", "reply", "report")
_VISIBLE = ("prompt", *_SAID, "tool", "interrupt", "error", "compaction", "recap")


class Event(NamedTuple):
    id: str
    at: float
    agent: str
    session: str  # its key
    kind: str
    text: str


def visible_events(
    observations: Iterable[Observation], agent: str, key: str, root: str
) -> Iterator[Event]:
    """An id derives from content, so that it stays when the transcript repeats a hook's event."""
    repeats: Counter[str] = Counter()
    for observation in _with_replies_marked(merge(observations)):
        kind = observation["kind"]
        text = _call_as_text(observation, root) if kind == "tool" else observation.get("text", "")
        if kind not in _VISIBLE or not (text or kind == "interrupt"):
            continue
        identity = observation.get("call") or f"{'said' if kind in _SAID else kind} {text}"
        repeats[identity] += 1
        seed = f"{key} {repeats[identity]} {identity}".encode("utf-8", "replace")
        label = f"subagent {kind}" if "subagent" in observation else kind
        yield Event(
            hashlib.sha256(seed).hexdigest()[:16], observation["at"], agent, key, label, text
        )


def matches(event: Event, query: str) -> bool:
    """Whether the event has the query as it is, or each of its words in some form."""
    if query.casefold() in event.text.casefold():
        return True
    words, stems = parse_query(query).words, set(stemmed(event.text).split())
    return bool(words) and all(stems.intersection(forms) for forms in words)


def _with_replies_marked(timeline: list[Observation]) -> list[Observation]:
    """Some agents end a turn without text. Their reply is the remark that no tool call follows."""
    spoken = [step for step in timeline if step["kind"] in ("prompt", "tool", "note", "reply")]
    for one, other in pairwise(spoken):
        # The transcript's clock may put the remark on either side of the turn's end.
        for remark, end in ((one, other), (other, one)):
            if remark["kind"] == "note" and end["kind"] == "reply" and not end.get("text"):
                remark["kind"] = "reply"
    return timeline


def _call_as_text(call: Observation, root: str) -> str:
    if "command" in call:
        action = f"$ {call['command']}"
    else:
        paths = [path.removeprefix(f"{root}/") for path in call.get("files", [])]
        action = " ".join([call.get("tool", ""), *paths])
    if call.get("ok") is False:
        action += f" (exit {call['exit']})" if "exit" in call else " (failed)"
    todos = [f"[{todo['status']}] {todo['text']}" for todo in call.get("todos", [])]
    details = [call.get("text", ""), *todos, *call.get("commits", []), call.get("output", "")]
    return "\n".join(filter(None, [action, *details]))
