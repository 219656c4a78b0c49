"""Who writes a page or a record."""

from dataclasses import dataclass

from memwiki_hooks.observation import Place


@dataclass(frozen=True)
class Author:
    agent: str  # empty for a person
    session: str  # its key, if known
    machine: str
    place: Place | None = None
