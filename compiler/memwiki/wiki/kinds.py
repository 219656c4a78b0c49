"""The kinds of page: where each lives, how much it counts in search, and how it is listed."""

from typing import NamedTuple


class Kind(NamedTuple):
    name: str
    folder: str = ""  # within a project. Empty for a kind that is one file, named like it
    weight: float = 1.0  # in search
    fades: bool = False  # ranks lower while nobody reads it
    is_knowledge: bool = False  # lasts, and is listed in the project's index
    is_curated: bool = False  # knowledge of one clear sort, which a model may propose
    is_chronological: bool = False  # listed by date, not by title
    listed_with: str = ""  # the folder whose list on the site has it, if not its own
    search_words: str = ""  # which find such a page even if it never uses them


def _curated(name: str, search_words: str) -> Kind:
    return Kind(
        name, f"{name}s", 1.6, is_knowledge=True, is_curated=True, search_words=search_words
    )


KINDS = {
    kind.name: kind
    for kind in (
        _curated("decision", "decision choice entscheidung entschieden"),
        _curated("rule", "rule regel"),
        _curated("procedure", "procedure"),
        _curated("gotcha", "gotcha"),
        Kind("note", "notes", is_knowledge=True),
        Kind("slot", "slots", listed_with="notes"),
        Kind("session", "sessions", 0.8, fades=True, is_chronological=True),
        Kind("handoff", "handoffs", 0.6, fades=True, is_chronological=True),
        Kind("log", "log", 0.5, is_chronological=True),
        Kind("status", listed_with="notes", search_words="status"),
        Kind("index"),
    )
}
KIND_OF_FOLDER = {kind.folder: name for name, kind in KINDS.items() if kind.folder}
KIND_OF_FILE = {f"{name}.md": name for name, kind in KINDS.items() if not kind.folder}
LISTED = tuple(name for name in KINDS if name != "index")
KNOWLEDGE = tuple(name for name, kind in KINDS.items() if kind.is_knowledge)
CURATED = tuple(name for name, kind in KINDS.items() if kind.is_curated)
