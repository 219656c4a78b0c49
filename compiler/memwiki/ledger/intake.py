"""Taking observations out of the spool, and setting aside what is not one."""

import json
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, get_args, get_origin, get_type_hints, is_typeddict

from memwiki.core.errors import NewerFormatError
from memwiki.core.files import for_each_file
from memwiki.core.home import Home
from memwiki_hooks import files, health, spool
from memwiki_hooks.observation import Observation
from memwiki_hooks.sanitize import FORMAT, safe_id
from memwiki_hooks.text import clean

LARGEST_FILE = 1_000_000
ABANDONED_DRAFT_SECONDS = 3600
_NEWEST_WAITING = 100
_REQUIRED = frozenset(("id", "at", "agent", "session", "kind", "place"))
_YEAR_9000 = 221_845_392_000


@dataclass
class Batch:
    """One session's waiting observations, and the spool files that they came from."""

    observations: list[Observation] = field(default_factory=list)
    names: list[str] = field(default_factory=list)


def read_batches(home: Home, names: Iterable[str]) -> dict[tuple[str, str], Batch]:
    """Group spool files by agent and session. A subagent's go with its parent's."""
    batches: dict[tuple[str, str], Batch] = {}
    folder = spool.folder(str(home))
    for name in names:
        try:
            observation = _parse(f"{folder}/{name}")
        except NewerFormatError as error:
            health.report(str(home), "spool", str(error))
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


def note_capture(home: Home, agent: str, at: float) -> None:
    mark = home.state / "last-capture" / agent
    if files.modified_ns(str(mark)) / 1e9 < at:
        files.make_folder(str(mark.parent))
        mark.touch()
        os.utime(mark, (at, at))


def last_captures(home: Home) -> dict[str, float]:
    """When each agent's hooks last recorded something, compiled or not."""
    folder = home.state / "last-capture"
    times = {
        name: files.modified_ns(str(folder / name)) / 1e9 for name in files.names_in(str(folder))
    }
    for name in spool.pending(str(home))[-_NEWEST_WAITING:]:
        with suppress(ValueError, RecursionError, NewerFormatError):
            observation = _parse(f"{spool.folder(str(home))}/{name}")
            times[observation["agent"]] = observation["at"]
    return times


def sweep_drafts(home: Home) -> None:
    """Remove what hooks left behind when they were killed in mid-write."""
    folder = spool.folder(str(home), "tmp")
    for path in (f"{folder}/{name}" for name in files.names_in(folder)):
        if 0 < files.modified_ns(path) / 1e9 < time.time() - ABANDONED_DRAFT_SECONDS:
            files.remove(path)


def _parse(path: str) -> Observation:
    content = files.read_regular(path, LARGEST_FILE)
    if not content:
        raise ValueError("it is empty or unreadable")
    value = json.loads(content.decode())
    if b"\\ud" in content or b"\\uD" in content:  # half a character would fail every later write
        value = json.loads(clean(json.dumps(value, ensure_ascii=False)))
    version = value.get("v") if isinstance(value, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise NewerFormatError(path, version)
    if not (version == FORMAT and value.keys() >= _REQUIRED and _is_observation(value)):
        raise ValueError("it is not an observation")
    if not 0 < value["at"] < _YEAR_9000 or safe_id(value["agent"]) != value["agent"]:
        raise ValueError("its time or agent is impossible")
    observation: Observation = value
    return observation


def _set_aside(home: Home, name: str, cause: Exception) -> None:
    bad = spool.folder(str(home), "bad")
    files.make_folder(bad)
    os.replace(f"{spool.folder(str(home))}/{name}", f"{bad}/{name}")
    health.report(str(home), "spool", f"a file was set aside in {bad}, because {cause}")


def _checker(shape: Any) -> Callable[[Any], bool]:
    """A test for a type annotation, so that `Observation` is its own schema."""
    if is_typeddict(shape):
        hints = get_type_hints(shape)
        fields = {key: _checker(hint) for key, hint in hints.items()}

        def is_record(value: Any) -> bool:
            if type(value) is not dict or not value.keys() >= shape.__required_keys__:
                return False
            # Nearly all fields are plain text, and this runs for every spool file.
            odd = [key for key, item in value.items() if type(item) is not hints.get(key)]
            return all(fields[key](value[key]) for key in odd if key in fields)

        return is_record
    if get_origin(shape) is Literal:
        return get_args(shape).__contains__
    if get_origin(shape) is list:
        is_item = _checker(get_args(shape)[0])
        return lambda value: type(value) is list and all(map(is_item, value))
    if get_origin(shape) is dict:
        is_item = _checker(get_args(shape)[1])
        return lambda value: type(value) is dict and all(map(is_item, value.values()))
    allowed = (int, float) if shape is float else (shape,)
    return lambda value: type(value) in allowed


_is_observation = _checker(Observation)
