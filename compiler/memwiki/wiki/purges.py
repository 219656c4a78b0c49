"""Purge records: what must vanish on every machine, told by ids and hashes alone."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from memwiki.core.errors import MemwikiError, NewerFormatError
from memwiki.core.files import DRAFT_SUFFIX, write_record
from memwiki.core.home import Home
from memwiki.core.times import iso, parse_time
from memwiki.ledger.store import files_of, read_headers
from memwiki.wiki import copies, layout
from memwiki.wiki.lineage import Lineage, current_lineages
from memwiki.wiki.origin import session_of
from memwiki.wiki.pages import parse_page
from memwiki.wiki.records import is_record, parse_fields, read_fields
from memwiki_hooks.files import names_in, read_json, write_json
from memwiki_hooks.text import decode

FORMAT = 1
FOLDER = "purges"
LARGEST_RECORD = 20_000_000
# Inside the wiki, so that a copy of it knows too. Hidden, so that it is not synced.
_APPLIED = ".purges-applied"
# Enough to tell a page from an earlier one of the same path, too little to confirm a guessed text.
_MARK_LENGTH = 4


@dataclass(frozen=True)
class Purge:
    id: str
    at: float
    sessions: frozenset[str]  # keys, which are hashes themselves
    paths: frozenset[str]  # hashes of the paths of pages, or of a project's folder
    marks: frozenset[str] = frozenset()  # how the git blobs of the pages' versions start

    @classmethod
    def of(
        cls, at: float, sessions: Iterable[str], paths: Iterable[str], blobs: Iterable[str] = ()
    ) -> Self:
        marks = frozenset(blob[:_MARK_LENGTH] for blob in blobs)
        return cls("", at, frozenset(sessions), frozenset(map(_hash, paths)), marks)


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

    @cached_property
    def sessions(self) -> frozenset[str]:
        return frozenset(key for purge in self.all for key in purge.sessions)

    def of_sessions(self) -> "Purges":
        """Without the paths, which may be used anew."""
        return Purges(tuple(replace(purge, paths=frozenset()) for purge in self.all))

    def covers_content(self, path: str, content: bytes) -> bool:
        """Whether a file of any name is a purged session's, or a record about a purged page."""
        if layout.session_key_in(f"handoffs/{path.rpartition('/')[2]}") in self.sessions:
            return True
        if not is_record(path):
            return (
                bool(self.sessions)
                and session_of(path, parse_page(decode(content))) in self.sessions
            )
        fields = parse_fields(content)
        page, at = f"{layout.split(path)[0]}/{fields.get('page')}", parse_time(fields.get("at"))
        return any(_hash(page) in purge.paths and at <= purge.at for purge in self.all)

    def covers_lineage(self, lineage: Lineage) -> bool:
        """Whether a file was a purged page before or after a rename."""
        if any(layout.session_key_in(path) in self.sessions for path in lineage.paths):
            return True
        hashes, marks = set(map(_hash, lineage.paths)), {it[:_MARK_LENGTH] for it in lineage.blobs}
        return any(hashes & purge.paths and marks & purge.marks for purge in self.all)

    def forbids(self, key: str, scope: str, started: float) -> bool:
        """Whether a session may not be recorded. A purged project can have new sessions."""
        return any(
            key in purge.sessions or (started <= purge.at and _hash(scope) in purge.paths)
            for purge in self.all
        )


def add(
    home: Home, at: float, sessions: Iterable[str], paths: Iterable[str], blobs: Iterable[str] = ()
) -> str:
    """Write a purge record and return its path. `apply_new` then carries it out."""
    settle(home)
    purge = Purge.of(at, sessions, paths, blobs)
    fields = {"at": iso(at), "sessions": sorted(purge.sessions), "paths": sorted(purge.paths)}
    fields |= {"marks": sorted(purge.marks)} if purge.marks else {}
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
    applied = read_json(str(home.wiki / _APPLIED)).get("ids", [])

    def unapplied() -> Purges:
        return Purges(tuple(purge for purge in Purges.load(home).all if purge.id not in applied))

    if not (new := unapplied()).all:
        return []
    lineages = copies.purged_lineages(current_lineages(home), new)
    covered = set(copies.covered_files(home.wiki, new))
    # Only this machine's history tells what these were, so the others must be told.
    if renamed := [it for it in lineages if not it.is_deleted and it.path not in covered]:
        blobs = (blob for lineage in renamed for blob in lineage.blobs)
        add(home, max(purge.at for purge in new.all), [], {it.path for it in renamed}, blobs)
        new = unapplied()
        covered = set(copies.covered_files(home.wiki, new))
    keys = new.sessions | {
        path.stem
        for path, header in read_headers(home)
        if new.covering(f"{layout.PROJECTS}/{header.project}/")
    }
    for ledger in files_of(home, keys):
        ledger.unlink()
    for draft in home.wiki.rglob(f".*{DRAFT_SUFFIX}"):
        draft.unlink(missing_ok=True)
    deleted = _delete(home, new, sorted({*covered, *copies.identical_strays(home.wiki, lineages)}))
    write_record(home.wiki / _APPLIED, {"ids": [*applied, *(purge.id for purge in new.all)]})
    return deleted


def sweep(home: Home, purges: Purges) -> list[str]:
    """Delete what is left of purged sessions, and return the paths. Hold the ingest lock."""
    left = copies.covered_files(home.wiki, purges.of_sessions()) if purges.sessions else []
    return _delete(home, purges, left) if left else []


def with_deleted_copies(home: Home, purges: Purges) -> Purges:
    """Also covers the names under which this machine had the purged pages."""
    hashes = frozenset(read_json(str(copies_file(home))).get("paths", []))
    return Purges((*purges.all, Purge("copies", 0, frozenset(), hashes)))


def copies_file(home: Home) -> Path:
    return home.state / "purged-copies.json"


def _delete(home: Home, purges: Purges, paths: list[str]) -> list[str]:
    if unnamed := {_hash(path) for path in paths if not purges.covering(path)}:
        earlier = read_json(str(copies_file(home))).get("paths", [])
        write_json(str(copies_file(home)), {"paths": sorted({*earlier, *unnamed})})
    # An edited derived page would be kept as a note, with what it quotes.
    scopes = {layout.split(path)[0] for path in paths}
    edited = [
        path
        for path, _ in layout.walk(home.wiki)
        if layout.split(path)[0] in scopes
        and layout.is_derived(path)
        and _is_edited(home.wiki / path)
    ]
    for path in [*paths, *edited]:
        try:
            layout.remove(home.wiki, path)
        except OSError as error:
            raise MemwikiError(
                f"The purge is not complete: {home.wiki / path} is left ({error.strerror}). "
                "Remove it, then run `memwiki compile`."
            ) from error
    return list(filter(layout.belongs, [*paths, *edited]))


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
    marks = found if isinstance(found := fields.get("marks"), list) else []
    hashes = (frozenset(map(str, values)) for values in (paths, marks))
    return Purge(path.stem, parse_time(fields.get("at")), keys, *hashes)


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:32]
