"""What the reader of one agent's transcripts provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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

    @abstractmethod
    def read(self, row: Json) -> Iterator[Observation]:
        """The drafts in one row. Raises `UnknownRow` for a kind of row that it has never met."""

    def open_call(self, call: str, name: str, arguments: Any) -> None:
        self.open_calls[call] = OpenCall(call, name, arguments, self.offset)
