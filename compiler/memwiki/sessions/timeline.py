"""One sequence of events from two witnesses: the hooks and the transcript."""

import heapq
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable

from memwiki_hooks.observation import Observation

_PROMPT_PREFIX = 80  # a transcript may append to a prompt, for an image or a file
_ANSWER_PREFIX = 2000  # an earlier memwiki kept less of a long answer


def merge(observations: Iterable[Observation]) -> list[Observation]:
    """Join what both saw. The transcript knows the order; a hook knows time and place."""
    hooked: list[Observation] = []
    written: dict[Hashable, Observation] = {}
    for event in observations:
        if not event.get("transcribed"):
            hooked.append(event)
        else:
            # A command that was polled has several rows, and happened at the last one.
            key = event.get("call") or event["id"]
            written[key] = _joined(written.pop(key), event) if key in written else event
    # Subagents have transcripts of their own, which only the clock relates to the parent's.
    own = [event for event in written.values() if "subagent" not in event]
    delegated = sorted((event for event in written.values() if "subagent" in event), key=_time)
    transcript = list(heapq.merge(own, delegated, key=_time)) if delegated else own
    if not (hooked and transcript):
        return hooked or transcript

    twins = _find_twins(hooked, transcript)
    twinned = set(twins.values())
    merged: list[Observation] = []
    position = 0
    for index, event in enumerate(hooked):
        if (twin := twins.get(index)) is None:
            end = position
            while (
                end < len(transcript)
                and end not in twinned
                and transcript[end]["at"] <= event["at"]
            ):
                end += 1
            # Whatever its clock says, a session starts before its transcript does.
            end = position if event["kind"] == "start" and not merged else end
            merged += [*transcript[position:end], event]
        else:
            transcript[twin].update(_as_hooked(event, transcript[twin]))
            end = max(position, twin + 1)
            merged += transcript[position:end]
        position = end
    return merged + transcript[position:]


def _time(event: Observation) -> float:
    return event["at"]


def _find_twins(hooked: list[Observation], transcript: list[Observation]) -> dict[int, int]:
    """Pair the indexes. The transcript's events are copied first, to be changed in place."""
    waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for index, event in enumerate(transcript):
        transcript[index] = event.copy()
        waiting[_identity(event)].append(index)
    return {
        index: queue.popleft()
        for index, event in enumerate(hooked)
        if (queue := waiting.get(_identity(event)))
    }


def _identity(event: Observation) -> Hashable:
    kind, text = event["kind"], "".join(event.get("text", "").split())
    if kind == "tool":
        return event.get("call") or event["id"]
    if kind in ("note", "reply", "report"):
        return "said", text[:_ANSWER_PREFIX]
    return kind, text[:_PROMPT_PREFIX] if kind == "prompt" else ""


def _joined(earlier: Observation, later: Observation) -> Observation:
    joined = earlier.copy()
    joined.update({key: value for key, value in later.items() if value != ""})  # type: ignore[typeddict-item]
    return joined


def _as_hooked(hook: Observation, row: Observation) -> Observation:
    joined = _joined(hook, row)
    joined.update({"kind": hook["kind"], "at": hook["at"]})
    if "place" in hook:
        joined["place"] = hook["place"]
    if hook.get("ok") is False:
        joined["ok"] = False
    if hook.get("files"):
        joined["files"] = hook["files"]  # the same spelling as in its checksums
    return joined
