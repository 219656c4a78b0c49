"""A session's ledger: a header line, then observations and transcript cursors, one JSON a line."""

import json
import os
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from memwiki.core.errors import NewerFormatError
from memwiki.core.files import write_atomically
from memwiki.core.home import Home
from memwiki_hooks.observation import Json, Observation
from memwiki_hooks.spool import session_key

FORMAT = 1

# What stays in memory of a very long session: its beginning, its end, and the prompts, edits and
# commits between them. The file always has everything.
FIRST_KEPT = 1000
LAST_KEPT = 6000
LANDMARKS_KEPT = 2000

_encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode


@dataclass(frozen=True)
class Header:
    id: str  # tells this ledger from one that replaces it after a deletion
    agent: str
    session: str
    project: str  # the project's folder
    root: str
    machine: str
    started: float


class Ledger:
    def __init__(self, path: Path, header: Header) -> None:
        self.path = path
        self.header = header
        self.cursors: dict[str, int] = {}
        self.damaged_lines = 0
        self._ids: set[str] = set()
        self._first: list[Observation] = []
        self._landmarks: deque[Observation] = deque(maxlen=LANDMARKS_KEPT)
        self._last: deque[Observation] = deque()
        self._sound_bytes = 0

    @staticmethod
    def path_of(home: Home, agent: str, session: str) -> Path:
        return home.ledger / f"{session_key(agent, session)}.jsonl"

    @classmethod
    def create(cls, home: Home, header: Header) -> Self:
        ledger = cls(cls.path_of(home, header.agent, header.session), header)
        line = _line({"ledger": FORMAT, **asdict(header)})
        write_atomically(ledger.path, line, durable=False)
        ledger._sound_bytes = len(line)
        return ledger

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """None if there is no such ledger. One with a damaged header is set aside."""
        if not path.exists():
            return None
        with path.open("rb") as file:
            header = _read_header(path, file.readline())
            if header is None:
                path.replace(path.with_suffix(".damaged"))
                return None
            ledger = cls(path, header)
            ledger._sound_bytes = file.tell()
            # A last line without its end was cut off by a crash, and is still in the spool.
            for line in (line for line in file if line.endswith(b"\n")):
                ledger._sound_bytes += len(line)
                ledger._take(line)
        return ledger

    @property
    def key(self) -> str:
        return self.path.stem

    @property
    def is_current(self) -> bool:
        """False once another process has changed the file."""
        try:
            return self.path.stat().st_size == self._sound_bytes
        except FileNotFoundError:
            return False

    @property
    def observations(self) -> list[Observation]:
        return [*self._first, *self._landmarks, *self._last]

    def append(self, observations: Iterable[Observation]) -> int:
        """Add those that are not here yet, and say how many. The caller makes the file durable."""
        known = len(self._ids)
        self._write(map(_line, self._unseen(observations)))
        return len(self._ids) - known

    def move_cursor(self, transcript: str, offset: int) -> None:
        """Note how far a transcript was read. Losing this only means reading it again."""
        if self.cursors.get(transcript, 0) != offset:
            self.cursors[transcript] = offset
            self._write([_line({"cursor": transcript, "offset": offset})])

    def _unseen(self, observations: Iterable[Observation]) -> Iterator[Observation]:
        for observation in observations:
            if observation["id"] not in self._ids:
                self._remember(observation)
                yield observation

    def _write(self, lines: Iterable[bytes]) -> None:
        with self.path.open("r+b") as file:
            if file.seek(0, os.SEEK_END) != self._sound_bytes:
                file.truncate(file.seek(self._sound_bytes))
            file.writelines(lines)
            self._sound_bytes = file.tell()

    def _take(self, line: bytes) -> None:
        try:
            entry = json.loads(line)
            if "cursor" in entry:
                self.cursors[entry["cursor"]] = entry["offset"]
            else:
                self._remember(entry)
        except (ValueError, KeyError, TypeError):
            self.damaged_lines += 1

    def _remember(self, observation: Observation) -> None:
        self._ids.add(observation["id"])
        (self._first if len(self._first) < FIRST_KEPT else self._last).append(observation)
        if len(self._last) > LAST_KEPT and _is_landmark(oldest := self._last.popleft()):
            self._landmarks.append(oldest)


def read_headers(home: Home) -> Iterator[tuple[Path, Header]]:
    for path in sorted(home.ledger.glob("*.jsonl")):
        with path.open("rb") as file:
            header = _read_header(path, file.readline())
        if header:
            yield path, header


def _is_landmark(entry: Observation) -> bool:
    return entry["kind"] == "prompt" or entry.get("action") == "edit" or "commits" in entry


def _line(entry: Observation | Json) -> bytes:
    return _encode(entry).encode("utf-8", "replace") + b"\n"


def _read_header(path: Path, line: bytes) -> Header | None:
    try:
        fields = json.loads(line)
        if (found := fields.pop("ledger")) > FORMAT:
            raise NewerFormatError(path, found)
        return Header(**fields)
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
