"""What the reader of one agent's transcripts provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memwiki.core.times import parse_time
from memwiki_hooks.agents import string
from memwiki_hooks.agents._claude_shaped import ClaudeShaped
from memwiki_hooks.observation import Json, Observation


class UnknownRow(Exception):
    pass


@dataclass(frozen=True)
class OpenCall:
    """A tool call whose result is in a later row."""

    id: str
    name: str
    arguments: Any
    offset: int


class TranscriptFormat(ABC):
    """Turns rows into drafts, and collects what they say about the session on the way."""

    document_key = ""  # the first key of a file that is one JSON document, not one a line

    def __init__(self, cwd: str = "") -> None:
        self.cwd = cwd
        self.session = ""
        self.subagent = ""
        self.remote = ""
        self.branch = ""
        self.commit = ""
        self.offset = 0  # of the row being read
        self.open_calls: dict[str, OpenCall] = {}

    @staticmethod
    @abstractmethod
    def find_all() -> Iterator[Path]:
        """The transcripts on this machine."""

    @staticmethod
    @abstractmethod
    def recognises(row: Json) -> bool:
        """Whether only this agent writes such a row."""

    def locate(self, path: Path) -> None:  # noqa: B027
        """Take from a file's place what its rows do not say."""

    @staticmethod
    def time_of(row: Json) -> float:
        """0 for a row without one."""
        return parse_time(row.get("timestamp", ""))

    @staticmethod
    def unpack(document: Json) -> Iterator[Json]:
        """The rows of a file that is one document."""
        yield document

    @abstractmethod
    def read(self, row: Json) -> Iterator[Observation]:
        """The drafts in one row. Raises `UnknownRow` for a kind of row that it has never met.

        A draft needs an `id` only if its row may be written again in another form.
        """

    def open_call(self, call: str, name: str, arguments: Any) -> None:
        self.open_calls[call] = OpenCall(call, name, arguments, self.offset)

    def close_call(
        self, agent: ClaudeShaped, call: str, result: Any, error: str | None
    ) -> Iterator[Observation]:
        if opened := self.open_calls.pop(call, None):
            described = agent.observe_call(opened.name, opened.arguments, result, error)
            yield {"kind": "tool", "call": call, **described}


def spoken(content: Any) -> str:
    """The text of a message or of its blocks, without the model's thoughts."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    blocks = (block for block in content if string(block, "text") and not block.get("thought"))
    return "\n".join(block["text"] for block in blocks)


def place_in_tree(row: Json, own: str = "uuid", parent: str = "parentUuid") -> Observation:
    """A prompt that follows an earlier message than the last has taken the turns between back."""
    found = {"node": string(row, own)[-12:], "follows": string(row, parent)[-12:]}
    return {key: value for key, value in found.items() if value}  # type: ignore[return-value]


def from_milliseconds(value: object) -> float:
    """Seconds, or 0 for anything that is no time of our era."""
    return value / 1000 if isinstance(value, int) and 0 < value < 10**14 else 0.0
