"""A session as turns: what the user asked, and all that the agent then said and did."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from memwiki_hooks.observation import Observation

_BARE_COMMAND = re.compile(r"/[\w:-]+")
_OF_A_TURN = ("tool", "note", "reply", "interrupt", "error", "report", "compaction", "recap")


@dataclass
class Turn:
    prompt: str
    at: float
    interjected: bool = False  # the user stopped the agent, or spoke while it worked
    events: list[Observation] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)  # a background task can cause a second one
    edits: bool = False
    ending: str = ""  # `reply`, `interrupt` or `error`; empty while the turn goes on

    @property
    def calls(self) -> list[Observation]:
        return [event for event in self.events if event["kind"] == "tool"]

    def texts(self, kind: str) -> list[str]:
        """The texts of the events of this kind, or of the tool calls with this action."""
        found = (event for event in self.events if kind in (event["kind"], event.get("action")))
        return [event["text"] for event in found if event.get("text") and event.get("ok", True)]

    def add(self, event: Observation) -> None:
        kind, text = event["kind"], event.get("text", "")
        if kind == "compaction" and text:
            event = {**event, "text": self._take_back_summary(text)}
        self.events.append(event)
        if kind == "note" and text:
            self.notes.append(text)
        elif kind == "reply" and text and text not in self.replies:
            self.replies.append(text)
        if kind in ("reply", "interrupt", "error"):
            self.ending = kind
        elif kind in ("note", "tool") and "subagent" not in event and self.ending == "reply":
            self.ending = ""
        if event.get("action") == "edit" and event.get("ok", True):
            self.edits |= not all("/.claude/plans/" in path for path in event.get("files", [""]))

    def _take_back_summary(self, text: str) -> str:
        """Codex has its model write the summary as a message, then repeats it under a preface."""
        for said in (self.replies, self.notes):
            if said and text.endswith(said[-1]):
                summary = said[-1]
                self.events = [event for event in self.events if event.get("text") != summary]
                self.notes = [note for note in self.notes if note != summary]
                self.replies = [reply for reply in self.replies if reply != summary]
                return summary
        return text


def split_turns(events: Iterable[Observation]) -> list[Turn]:
    turns: list[Turn] = []
    for event in events:
        if event["kind"] == "prompt" and "subagent" not in event:
            turns.append(Turn(event.get("text", ""), event["at"]))
        elif event["kind"] in _OF_A_TURN:
            if not turns:
                turns.append(Turn("", event["at"]))
            is_childs_reply = "subagent" in event and event["kind"] != "tool"
            turns[-1].add({**event, "kind": "report"} if is_childs_reply else event)
    turns = [turn for turn in turns if turn.calls or turn.notes or turn.replies or _is_typed(turn)]
    marks_replies = any(turn.replies for turn in turns)
    for turn, following in zip(turns, [*turns[1:], None], strict=False):
        _promote_last_note(turn, is_over=following is not None or not marks_replies)
        if following:
            following.interjected = turn.ending in ("", "interrupt") and bool(turn.events)
    return turns


def _is_typed(turn: Turn) -> bool:
    """`/exit` and `/model` are spoken to the client, not to the agent."""
    return bool(turn.prompt) and not (
        turn.prompt[0] == "/" and _BARE_COMMAND.fullmatch(turn.prompt.split()[0])
    )


def _promote_last_note(turn: Turn, *, is_over: bool) -> None:
    """Some agents do not mark a turn's last message. It is the one that no tool call follows."""
    spoken = [event for event in turn.events if event["kind"] in ("note", "tool")]
    if turn.replies or not turn.notes or spoken[-1]["kind"] != "note":
        return
    if turn.ending == "reply" or (is_over and not turn.ending):
        turn.replies.append(turn.notes.pop())
        turn.ending = "reply"
