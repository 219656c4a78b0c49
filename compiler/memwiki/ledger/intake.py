"""Taking observations out of the spool, and setting aside what is not one."""

import json
import os
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

import msgspec

from memwiki.core.errors import NewerFormatError
from memwiki.core.files import for_each_file
from memwiki.core.home import Home
from memwiki_hooks import files, health, spool
from memwiki_hooks.observation import Observation
from memwiki_hooks.sanitize import FORMAT, safe_id
from memwiki_hooks.text import clean

LARGEST_FILE = 1_000_000
ABANDONED_DRAFT_SECONDS = 3600
_REQUIRED = frozenset(("id", "at", "agent", "session", "kind", "place"))
_YEAR_9000 = 221_845_392_000
_decode = msgspec.json.Decoder(Observation).decode


class _Versioned(msgspec.Struct):
    """All that we can expect of a file from a later memwiki."""

    v: int = 0


@dataclass
class Batch:
    """One session's waiting observations, and the spool files that they came from."""

    observations: list[Observation] = field(default_factory=list)
    names: list[str] = field(default_factory=list)

    @property
    def root(self) -> str:
        return self.observations[0]["place"]["root"]


def read_batches(home: Home, names: Iterable[str]) -> dict[tuple[str, str], Batch]:
    """Group spool files by agent and session. A subagent's go with its parent's."""
    batches: dict[tuple[str, str], Batch] = {}
    folder = spool.folder(str(home))
    for name in names:
        try:
            observation = read_observation(f"{folder}/{name}")
        except NewerFormatError as error:
            health.report(str(home), "spool", str(error), file=f"{folder}/{name}")
        except (ValueError, RecursionError) as error:
            # Another compile may have taken it since the spool was listed.
            if os.path.lexists(f"{folder}/{name}"):
                _set_aside(home, name, error)
        else:
            session = observation.get("parent") or observation["session"]
            batch = batches.setdefault((observation["agent"], session), Batch())
            batch.observations.append(observation)
            batch.names.append(name)
    return batches


def acknowledge(home: Home, batches: Iterable[Batch]) -> None:
    folder = spool.folder(str(home))
    for_each_file(files.remove, [f"{folder}/{name}" for batch in batches for name in batch.names])


def sweep_drafts(home: Home) -> None:
    """Remove what hooks left behind when they were killed in mid-write."""
    folder = spool.folder(str(home), "tmp")
    for path in (f"{folder}/{name}" for name in files.names_in(folder)):
        if 0 < files.modified_ns(path) / 1e9 < time.time() - ABANDONED_DRAFT_SECONDS:
            files.remove(path)


def read_observation(path: str) -> Observation:
    content = files.read_regular(path, LARGEST_FILE)
    if not content:
        raise ValueError("it is empty or unreadable")
    if b"\\ud" in content or b"\\uD" in content:  # half a character would fail every later write
        content = clean(json.dumps(json.loads(content), ensure_ascii=False)).encode()
    try:
        observation = _decode(content)
    except msgspec.ValidationError:
        observation = {}
    version = observation.get("v") or msgspec.json.decode(content, type=_Versioned).v
    if version > FORMAT:
        raise NewerFormatError(path, version)
    if version != FORMAT or not observation.keys() >= _REQUIRED:
        raise ValueError("it is not an observation")
    if not 0 < observation["at"] < _YEAR_9000 or not _is_safe(observation["agent"]):
        raise ValueError("its time or agent is impossible")
    return observation


@cache
def _is_safe(agent: str) -> bool:
    return safe_id(agent) == agent


def _set_aside(home: Home, name: str, cause: Exception) -> None:
    bad = spool.folder(str(home), "bad")
    files.make_folder(bad)
    os.replace(f"{spool.folder(str(home))}/{name}", f"{bad}/{name}")
    message = f"a file was set aside in {bad}, because {cause}"
    health.report(str(home), "spool", message, file=f"{bad}/{name}")
