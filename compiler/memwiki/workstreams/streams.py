"""A project's workstreams. The ledger of one is its sessions' ledgers, and what was synced."""

import heapq
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from memwiki.core import locks
from memwiki.core.errors import MemwikiError
from memwiki.core.home import Home
from memwiki.ledger.store import Ledger
from memwiki.wiki import layout
from memwiki.workstreams import shared
from memwiki.workstreams.events import Event, visible_events
from memwiki_hooks import system
from memwiki_hooks.briefing.workstream import LOCK, RUN, state_folder
from memwiki_hooks.files import read_json
from memwiki_hooks.observation import Json, Observation

DEFAULT_NAME = "main"
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,49}")


class Use(NamedTuple):
    at: float
    agent: str


@dataclass(frozen=True)
class Workstream:
    home: Home
    scopes: Sequence[str]  # of its project, which may have several folders
    name: str

    @property
    def address(self) -> str:
        """Stays with the folder that it began in, so that there is one lock."""
        addresses = [f"{Path(scope).name}/{self.name}" for scope in self.scopes]
        return min(
            filter(lambda address: _state(self.home, address).is_dir(), addresses),
            default=addresses[0],
        )

    @property
    def folder(self) -> Path:
        return _state(self.home, self.address)

    @property
    def is_busy(self) -> bool:
        return system.is_claimed(str(self.folder / LOCK))

    @cached_property
    def members(self) -> dict[str, Json]:
        """This machine's sessions by their keys, as their hooks described them."""
        folders = (_state(self.home, f"{Path(scope).name}/{self.name}") for scope in self.scopes)
        return {
            path.stem: member
            for folder in folders
            for path in folder.glob("*-*.json")
            if (member := read_json(str(path), "session", "folder", "at", "known", "offered"))
        }

    @cached_property
    def events(self) -> list[Event]:
        """Each session keeps its own order. Only between sessions does the clock decide."""
        sessions: defaultdict[str, dict[str, Event]] = defaultdict(dict)
        for event in [*self._synced, *self._local()]:
            sessions[event.session].pop(event.id, None)  # a ledger may since have learnt more
            sessions[event.session][event.id] = event
        return list(
            heapq.merge(
                *(by_id.values() for by_id in sessions.values()), key=lambda event: event.at
            )
        )

    @cached_property
    def last_use(self) -> Use:
        """The last run here, or later work on another machine."""
        run = read_json(str(self.folder / RUN), "at", "agent")
        elsewhere = [
            (event.at, event.agent) for event in self._synced if event.session not in self.members
        ]
        return Use(*max([(run.get("at", 0.0), run.get("agent", "")), *elsewhere]))

    def share(self) -> list[str]:
        """Put all that this machine knows into the wiki. Returns the paths written."""
        with locks.holding(self.home, locks.INGEST):
            ledgers = self._ledgers()
            return [path for ledger in ledgers for path in share_session(self.home, ledger)]

    @cached_property
    def _synced(self) -> list[Event]:
        folders = (f"{scope}/{shared.PREFIX}{self.name}" for scope in self.scopes)
        return [event for folder in folders for event in shared.read(self.home.wiki, folder)]

    def _local(self) -> list[Event]:
        with locks.holding(self.home, locks.INGEST):  # loading may expand a compressed ledger
            return [event for ledger in self._ledgers() for event in _events_of(ledger)]

    def _ledgers(self) -> Iterator[Ledger]:
        paths = (self.home.ledger / f"{key}.jsonl" for key in sorted(self.members))
        return filter(None, map(Ledger.load, paths))


def all_workstreams(home: Home, scopes: Sequence[str]) -> list[Workstream]:
    """The latest first."""
    names: set[str] = set()
    for scope in scopes:
        names |= {path.parent.name for path in _state(home, Path(scope).name).glob(f"*/{RUN}")}
        synced = (home.wiki / scope).glob(f"{shared.PREFIX}*/*.json")
        names |= {path.parent.name.partition("-")[2] for path in synced}
    streams = (Workstream(home, scopes, name) for name in sorted(names) if _NAME.fullmatch(name))
    return sorted(streams, key=lambda stream: stream.last_use, reverse=True)


def find(home: Home, scopes: Sequence[str], name: str = "", *, create: bool = False) -> Workstream:
    """The workstream called `name`, or else the latest."""
    if name and not _NAME.fullmatch(name):
        raise MemwikiError(
            "A workstream's name is up to 50 lower-case letters, digits, - and _. "
            "Give one such as csv-export."
        )
    for stream in all_workstreams(home, scopes):
        if name in ("", stream.name):
            return stream
    if create:
        return Workstream(home, scopes, name or DEFAULT_NAME)
    if name:
        raise MemwikiError(f"There is no workstream {name} here. See `memwiki workstream list`.")
    raise MemwikiError("This project has no workstream yet. Start one with `memwiki run claude`.")


def share_session(home: Home, ledger: Ledger) -> list[str]:
    """Put a workstream session's new events into the wiki. The caller must hold the ingest lock."""
    scope = f"{layout.PROJECTS}/{ledger.header.project}"
    names = {path.parent.name for path in _state(home).glob(f"*/*/{ledger.key}.json")}
    folders = (f"{scope}/{shared.PREFIX}{name}" for name in sorted(names))
    return [
        path for folder in folders for path in shared.write(home.wiki, folder, _events_of(ledger))
    ]


def _events_of(ledger: Ledger) -> list[Event]:
    header = ledger.header
    return list(visible_events(_every_observation(ledger), header.agent, ledger.key, header.root))


def _every_observation(ledger: Ledger) -> Iterator[Observation]:
    """`Ledger.observations` thins out the middle of a long session."""
    for line in ledger.path.read_bytes().splitlines():
        with suppress(ValueError):
            if "kind" in (entry := json.loads(line)):
                yield entry


def _state(home: Home, address: str = "") -> Path:
    return Path(state_folder(str(home), address))
