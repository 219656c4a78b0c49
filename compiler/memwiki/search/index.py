"""The search index, which follows the catalogue's feed of changes."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Self

from memwiki.core.database import database, transaction
from memwiki.core.errors import MemwikiError
from memwiki.search.analysis import entity_terms, forget_stems, lines_of, stemmed
from memwiki.wiki.authority import standing
from memwiki.wiki.catalog import Catalog
from memwiki.wiki.entry import Entry
from memwiki.wiki.kinds import KINDS
from memwiki.wiki.pages import read_page

FILE = "search.sqlite"
# A page's stems are kept a line for each of its lines, so that a passage can be found again.
_SCHEMA = """
CREATE TABLE progress (catalog, revision);
CREATE TABLE docs (id INTEGER PRIMARY KEY, path UNIQUE, scope, kind, agent, updated, standing);
CREATE TABLE stems (id INTEGER PRIMARY KEY, title, body, entities);
CREATE VIRTUAL TABLE fts USING fts5(title, body, entities, content='', tokenize='ascii');
INSERT INTO fts (fts, rank) VALUES ('automerge', 12);
CREATE TABLE counts (term, scope, pages, lines, PRIMARY KEY (term, scope)) WITHOUT ROWID
"""
_PAGES_PER_BATCH = 500
_PAGES_WORTH_A_THREAD = 100  # importing the pool takes longer than counting fewer
_ADD_TEXTS = "INSERT INTO fts (rowid, title, body, entities) SELECT * FROM stems WHERE id > ?"
_ADD_COUNTS = """
INSERT INTO counts VALUES (?, ?, ?, ?)
ON CONFLICT DO UPDATE SET pages = pages + excluded.pages, lines = lines + excluded.lines
"""
# Two rows of `counts` that no stem can be: a scope's pages and lines, and its characters.
TOTALS, LENGTH = " totals", " length"


Columns = tuple[str, str, str]


class SearchIndex:
    def __init__(self, catalog: Catalog, connection: sqlite3.Connection) -> None:
        self.catalog, self.sql = catalog, connection

    @classmethod
    @contextmanager
    def open(cls, catalog: Catalog) -> Iterator[Self]:
        """The index, brought up to date."""
        with database(catalog.home.cache / FILE, _SCHEMA) as connection:
            index = cls(catalog, connection)
            index.update()
            yield index

    def update(self) -> int:
        """Returns the number of files looked at."""
        target = (self.catalog.identity, self.catalog.revision)
        if self._progress() == target:
            return 0
        with transaction(self.sql):
            identity, revision = self._progress()
            if identity == target[0]:
                paths = self.catalog.changed_since(revision)
            else:
                known = [path for (path,) in self.sql.execute("SELECT path FROM docs")]
                paths = sorted({*known, *self.catalog.changed_since(0)})
            tally = _Tally()
            for start in range(0, len(paths), _PAGES_PER_BATCH):
                self._replace(paths[start : start + _PAGES_PER_BATCH], tally)
            tally.save(self.sql)
            self.sql.execute("DELETE FROM progress")
            self.sql.execute("INSERT INTO progress VALUES (?, ?)", target)
        forget_stems()
        return len(paths)

    def erase_deleted(self) -> None:
        """FTS5 only marks a deleted page's terms until its segments are merged."""
        self.sql.execute("INSERT INTO fts (fts) VALUES ('optimize')")
        self.sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _progress(self) -> tuple[str, int]:
        return self.sql.execute("SELECT * FROM progress").fetchone() or ("", 0)

    def _replace(self, paths: list[str], tally: "_Tally") -> None:
        for path in paths:
            self._remove(path, tally)
        (newest,) = self.sql.execute("SELECT coalesce(max(id), 0) FROM stems").fetchone()
        added = []
        for entry in filter(_is_searched, filter(None, map(self.catalog.get, paths))):
            with suppress(OSError, MemwikiError):  # the catalogue names such a page
                added.append((entry.scope, self._add(entry)))
        if len(added) < _PAGES_WORTH_A_THREAD:
            tally.count(added, removed=False)
            self.sql.execute(_ADD_TEXTS, [newest])
            return
        from concurrent.futures import ThreadPoolExecutor

        # One statement leaves the interpreter free, so the counting gets a second core.
        with ThreadPoolExecutor(1) as pool:
            counting = pool.submit(tally.count, added, removed=False)
            self.sql.execute(_ADD_TEXTS, [newest])
        counting.result()

    def _add(self, entry: Entry) -> Columns:
        page = read_page(self.catalog.home.wiki / entry.path)
        # "What did we decide" finds a decision that never uses the word.
        labels = [KINDS[entry.kind].search_words]
        labels += [] if entry.session else [entry.path.rpartition("/")[2][:-3]]
        labels += page.texts("tags") + page.texts("aliases")
        columns = (
            f" {stemmed(' '.join([entry.title, *labels]))} ",
            " {} ".format(" \n ".join(map(stemmed, lines_of(page.prose)))),
            f" {' '.join(entity_terms(page.prose))} ",
        )
        facts = (entry.path, entry.scope, entry.kind, entry.agent, entry.updated, standing(entry))
        row = self.sql.execute("INSERT INTO docs VALUES (NULL, ?, ?, ?, ?, ?, ?)", facts).lastrowid
        self.sql.execute("INSERT INTO stems VALUES (?, ?, ?, ?)", (row, *columns))
        return columns

    def _remove(self, path: str, tally: "_Tally") -> None:
        query = (
            "SELECT id, scope, title, body, entities FROM docs JOIN stems USING (id) WHERE path = ?"
        )
        for row, scope, *columns in self.sql.execute(query, [path]).fetchall():
            self.sql.execute(
                "INSERT INTO fts (fts, rowid, title, body, entities) VALUES ('delete', ?, ?, ?, ?)",
                (row, *columns),
            )
            self.sql.execute("DELETE FROM stems WHERE id = ?", [row])
            self.sql.execute("DELETE FROM docs WHERE id = ?", [row])
            tally.count([(scope, tuple(columns))], removed=True)


class _Tally:
    """How many pages and lines hold each term. FTS5 knows that only for the whole wiki."""

    def __init__(self) -> None:
        self._counts: dict[tuple[str, bool], tuple[Counter[str], Counter[str]]] = {}

    def count(self, texts: list[tuple[str, Columns]], *, removed: bool) -> None:
        for scope, columns in texts:
            pages, lines = self._counts.setdefault((scope, removed), (Counter(), Counter()))
            passages = [set(line.split()) for line in "\n".join(columns).split("\n")]
            pages.update({TOTALS}.union(*passages))
            lines.update(chain.from_iterable(passages))
            lines.update({TOTALS: len(passages), LENGTH: len(columns[1])})
            pages[LENGTH] += 1

    def save(self, sql: sqlite3.Connection) -> None:
        for (scope, removed), (pages, lines) in sorted(self._counts.items()):
            sign = -1 if removed else 1
            rows = [(term, scope, sign * pages[term], sign * lines[term]) for term in sorted(pages)]
            sql.executemany(_ADD_COUNTS, rows)
            if removed:
                unused = "DELETE FROM counts WHERE term = ? AND scope = ? AND pages = 0"
                sql.executemany(unused, (row[:2] for row in rows))


def _is_searched(entry: Entry) -> bool:
    return not entry.problem and (entry.kind == "log" or not entry.is_derived)
