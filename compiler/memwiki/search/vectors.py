"""The optional index of what passages mean. Compiles fill it, and a search only reads it."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from memwiki.core.config import load_config
from memwiki.core.database import database, marks
from memwiki.core.errors import MemwikiError
from memwiki.core.home import Home
from memwiki.core.settings import VectorsConfig
from memwiki.search.analysis import lines_of
from memwiki.wiki.catalog import Catalog
from memwiki.wiki.entry import Entry
from memwiki.wiki.pages import read_page
from memwiki_hooks.text import clean

WEIGHT = 0.8  # beside the text's signals, which add up to 1
PASSAGE_CHARACTERS = 400
_MOST_PASSAGES = 60
_SCHEMA = """
CREATE TABLE progress (model, catalog, revision);
CREATE TABLE vectors (path TEXT PRIMARY KEY, scope, version, lines, passages);
CREATE INDEX vectors_by_scope ON vectors (scope)
"""


class Likeness(NamedTuple):
    cosine: float  # of the page's best passage
    line: int  # where that starts
    version: str  # of the page that was embedded


def update(catalog: Catalog, config: VectorsConfig, seconds: float = float("inf")) -> int:
    """Embed the pages that changed, and say how many. What time leaves undone comes next time."""
    from memwiki.search.embedding import embedder, obtain

    home, deadline, embedded = catalog.home, time.monotonic() + seconds, 0
    model = str(obtain(config.model, home.cache / "models"))
    with database(home.vectors, _SCHEMA) as sql:
        revision = catalog.revision
        for entry in _outdated(catalog, sql, model):
            if time.monotonic() > deadline:
                return embedded
            if passages := dict(_passages(home, entry)):
                packed = embedder(model).pack(list(passages.values()))
                row = (entry.path, entry.scope, entry.version, " ".join(map(str, passages)), packed)
                sql.execute("REPLACE INTO vectors VALUES (?, ?, ?, ?, ?)", row)
                embedded += 1
                if not (home.wiki / entry.path).exists():  # purged meanwhile
                    sql.execute("DELETE FROM vectors WHERE path = ?", [entry.path])
        sql.execute("UPDATE progress SET catalog = ?, revision = ?", (catalog.identity, revision))
    return embedded


def likenesses(home: Home, query: str, scopes: list[str]) -> dict[str, Likeness]:
    """By path. Empty where vectors are off or the model is missing, so that the text decides."""
    with suppress(MemwikiError), database(home.vectors, _SCHEMA) as sql:
        select = f"SELECT * FROM vectors WHERE scope IN ({marks(scopes)})"
        if load_config(home).vectors.enabled and (rows := sql.execute(select, scopes).fetchall()):
            from memwiki.search.embedding import embedder

            (model,) = sql.execute("SELECT model FROM progress").fetchone()
            closest = embedder(model).closest(clean(query), [row[-1] for row in rows])
            return {
                path: Likeness(cosine, int(lines.split()[number]), version)
                for (path, _, version, lines, _), (cosine, number) in zip(
                    rows, closest, strict=True
                )
            }
    return {}


def forget_deleted(catalog: Catalog) -> None:
    """Erase deleted pages' vectors for a purge, whatever the model or the setting."""
    if catalog.home.vectors.exists():
        with database(catalog.home.vectors, _SCHEMA) as sql:
            gone = [path for path in _embedded_paths(sql) if not catalog.get(path)]
            sql.executemany("DELETE FROM vectors WHERE path = ?", zip(gone))
            sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _embedded_paths(sql: sqlite3.Connection) -> list[str]:
    return [path for (path,) in sql.execute("SELECT path FROM vectors")]


def _outdated(catalog: Catalog, sql: sqlite3.Connection, model: str) -> list[Entry]:
    """The pages to embed, curated and new ones first. Drops the vectors that no longer hold."""
    known = sql.execute("SELECT * FROM progress").fetchone()
    if not known or known[0] != model:
        sql.executescript("DELETE FROM vectors; DELETE FROM progress")
        sql.execute("INSERT INTO progress VALUES (?, ?, ?)", known := (model, "", 0))
    if known[1] == catalog.identity:
        paths = set(catalog.changed_since(known[2]))
    else:
        paths = {*catalog.changed_since(0), *_embedded_paths(sql)}
    outdated = []
    for path in paths:
        entry = catalog.get(path)
        version = entry.version if entry and _is_embedded(entry) else ""
        sql.execute("DELETE FROM vectors WHERE path = ? AND version != ?", (path, version))
        is_current = sql.execute("SELECT 1 FROM vectors WHERE path = ?", [path]).fetchone()
        if entry and version and not is_current:
            outdated.append(entry)
    return sorted(outdated, key=lambda entry: (bool(entry.session), -entry.updated, entry.path))


def _is_embedded(entry: Entry) -> bool:
    """A compiled handoff says what its session's page does."""
    is_twin = entry.kind == "handoff" and not entry.written
    return not (entry.problem or entry.is_derived or is_twin)


def _passages(home: Home, entry: Entry) -> Iterator[tuple[int, str]]:
    """Runs of whole lines, each under the page's title, by the number of their first line."""
    lines = []
    with suppress(OSError, MemwikiError):  # the catalogue names such a page
        lines = lines_of(read_page(home.wiki / entry.path).prose)
    start = 0
    for _ in range(_MOST_PASSAGES):
        end, text = start, ""
        while end < len(lines) and len(text) < PASSAGE_CHARACTERS:
            end, text = end + 1, f"{text}\n{lines[end]}"
        if text:
            yield start, clean(entry.title + text[: 4 * PASSAGE_CHARACTERS])
        start = end
