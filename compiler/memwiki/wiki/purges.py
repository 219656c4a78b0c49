"""Purge records: what must vanish on every machine, told by ids and hashes alone."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from memwiki.core.errors import MemwikiError, NewerFormatError
from memwiki.core.files import DRAFT_SUFFIX, write_record
from memwiki.core.home import Home
from memwiki.core.times import iso, parse_time
from memwiki.ledger.store import files_of, read_headers
from memwiki.wiki import layout
from memwiki.wiki.pages import parse_page
from memwiki.wiki.records import read_fields
from memwiki_hooks.files import names_in, read_json
from memwiki_hooks.text import decode

FORMAT = 1
FOLDER = "purges"
LARGEST_RECORD = 20_000_000
# Inside the wiki, so that a copy of it knows too. Hidden, so that it is not synced.
_APPLIED = ".purges-applied"


@dataclass(frozen=True)
class Purge:
    id: str
    at: float
    sessions: frozenset[str]  # keys, which are hashes themselves
    paths: frozenset[str]  # hashes of the paths of pages, or of a project's folder


@dataclass(frozen=True)
class Purges:
    all: tuple[Purge, ...]

    @classmethod
    def load(cls, home: Home) -> Self:
        names = sorted(names_in(str(home.wiki / FOLDER)))
        files = (home.wiki / FOLDER / name for name in names if layout.belongs(name))
        return cls(tuple(_read(path) for path in files if path.suffix == ".json"))

    def covering(self, path: str) -> frozenset[str]:
        """The ids of the purges that cover a wiki path."""
        if not self.all:
            return frozenset()
        key, hashes = layout.session_key_in(path), {_hash(path), _hash(layout.split(path)[0])}
        return frozenset(
            purge.id for purge in self.all if key in purge.sessions or hashes & purge.paths
        )

    def forbids(self, key: str, scope: str, started: float) -> bool:
        """Whether a session may not be recorded. A purged project can have new sessions."""
        return any(
            key in purge.sessions or (started <= purge.at and _hash(scope) in purge.paths)
            for purge in self.all
        )


def add(home: Home, at: float, sessions: Iterable[str], paths: Iterable[str]) -> str:
    """Write a purge record and return its path. `apply_new` then carries it out."""
    settle(home)
    fields = {"at": iso(at), "sessions": sorted(sessions), "paths": sorted(map(_hash, paths))}
    path = f"{FOLDER}/{_hash(json.dumps(fields))[:16]}.json"
    write_record(home.wiki / path, {"format": FORMAT, **fields})
    return path


def settle(home: Home) -> None:
    """A wiki restored from the mirror has had its purges, and may have newer pages there."""
    if not read_json(str(home.wiki / _APPLIED), "ids"):
        home.create()
        write_record(home.wiki / _APPLIED, {"ids": [purge.id for purge in Purges.load(home).all]})


def apply_new(home: Home) -> list[str]:
    """Carry out each purge once, and return the deleted paths. Hold the ingest lock."""
    purges = Purges.load(home)
    applied = read_json(str(home.wiki / _APPLIED)).get("ids", [])
    new = Purges(tuple(purge for purge in purges.all if purge.id not in applied))
    if not new.all:
        return []
    keys = {key for purge in new.all for key in purge.sessions}
    keys |= {
        path.stem
        for path, header in read_headers(home)
        if new.covering(f"{layout.PROJECTS}/{header.project}/")
    }
    for ledger in files_of(home, keys):
        ledger.unlink()
    doomed = [path for path, _ in layout.walk(home.wiki) if new.covering(path)]
    # An edited derived page would be kept as a note, with what it quotes.
    scopes = {layout.split(path)[0] for path in doomed}
    doomed += [
        path
        for path, _ in layout.walk(home.wiki)
        if layout.split(path)[0] in scopes
        and layout.is_derived(path)
        and _is_edited(home.wiki / path)
    ]
    for draft in home.wiki.rglob(f".*{DRAFT_SUFFIX}"):
        draft.unlink(missing_ok=True)
    for path in doomed:
        layout.remove(home.wiki, path)
    write_record(home.wiki / _APPLIED, {"ids": [purge.id for purge in purges.all]})
    return doomed


def _is_edited(derived: Path) -> bool:
    page = parse_page(decode(derived.read_bytes()))
    return page.text("derived") != page.version


def _read(path: Path) -> Purge:
    """A purge that cannot be understood stops the work: ignoring it could bring text back."""
    fields = read_fields(path, LARGEST_RECORD)
    if isinstance(found := fields.get("format"), int) and found > FORMAT:
        raise NewerFormatError(path, found)
    sessions, paths = fields.get("sessions"), fields.get("paths")
    if not isinstance(sessions, list) or not isinstance(paths, list):
        raise MemwikiError(f"The purge record {path} is damaged. Restore it or delete it.")
    keys = frozenset(map(str, filter(None, sessions)))
    return Purge(path.stem, parse_time(fields.get("at")), keys, frozenset(map(str, paths)))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:32]
