"""Replaced texts that wait to enter the history, because git was missing or failed."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memwiki.core.files import write_atomically
from memwiki.core.home import Home
from memwiki.wiki import layout
from memwiki.wiki.purges import Purges, hash_of

# A machine may never get git, and each pulled turn replaces a session's pages.
MOST_PER_PATH = 20


class Waiting(NamedTuple):
    file: Path
    path: str
    content: bytes


def add(home: Home, texts: dict[str, bytes]) -> None:
    purges = Purges.load(home)
    for path, content in texts.items():
        folder = _folder(home) / hash_of(path)
        earlier = sorted(folder.glob("[0-9]*"))
        number = max([time.time_ns(), *(int(file.name) + 1 for file in earlier)])
        header = json.dumps({"path": path, "purges": sorted(purges.covering(path))})
        write_atomically(folder / f"{number:020}", f"{header}\n".encode() + content)
        for file in earlier[: 1 - MOST_PER_PATH]:
            file.unlink()


def waiting(home: Home) -> Iterator[Waiting]:
    """The waiting texts, each path's oldest first. Purged ones are deleted instead."""
    files = sorted(_folder(home).glob("*/[0-9]*"))
    purges = Purges.load(home) if files else Purges(())
    for file in files:
        header, _, content = file.read_bytes().partition(b"\n")
        try:
            fields = json.loads(header)
        except ValueError:
            continue  # left for a person to read
        if purges.covering(fields["path"]) <= set(fields["purges"]):
            yield Waiting(file, fields["path"], content)
        else:
            remove(home, file)


def forget_purged(home: Home) -> None:
    for _ in waiting(home):  # which deletes them as it goes
        pass


def remove(home: Home, file: Path) -> None:
    layout.remove(_folder(home), f"{file.parent.name}/{file.name}")


def _folder(home: Home) -> Path:
    return home.state / "unrecorded"
