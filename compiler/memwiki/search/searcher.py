"""One search: FTS5 finds candidates, ranking reads them, and their standing adjusts the order."""

import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import islice
from typing import NamedTuple

from memwiki.core.errors import MemwikiError
from memwiki.search import ranking
from memwiki.search.analysis import lines_of, parse_query, stems_of
from memwiki.search.index import LENGTH, TOTALS, SearchIndex
from memwiki.search.index import Filters as Filters
from memwiki.search.ranking import Word
from memwiki.wiki import authority, usage
from memwiki.wiki.entry import Entry
from memwiki.wiki.pages import read_page
from memwiki_hooks.text import clean, one_line

CANDIDATES = 30
SNIPPET_CHARACTERS = 240
_SHORTEST_PREFIX = 4
_MOST_COMPLETIONS = 6
_COMPLETION_SHARE = 0.4
_LINKED_FROM_TOP = 3
_LINK_SHARE = 0.12
# A page that shares no word with the query is listed from this cosine on.
_LEAST_LIKENESS = 0.2
# Candidates are found by the rarest words, until these have this many matches between them.
_MOST_MATCHES = 2000


class Result(NamedTuple):
    entry: Entry
    score: float
    snippet: str
    explanation: dict[str, float]  # the signals add up; `standing` and `freshness` multiply


class _Found(NamedTuple):
    entry: Entry
    signals: dict[str, float]
    line: int = 0
    coverage: float = 0.0

    @property
    def score(self) -> float:
        return sum(self.signals.values())


def search(index: SearchIndex, text: str, filters: Filters, limit: int = 10) -> list[Result]:
    query = parse_query(text)
    counts = _Counts(index, filters.scopes)
    words = [counts.word(stems) for stems in query.words]
    entities = {name: counts.rarity(name)[0] for name in query.entities}
    rarest = _rarest_terms(words, counts, filters)
    rows = index.candidates(rarest, filters, max(CANDIDATES, 2 * limit))
    matches = [
        ranking.match(ranking.Text(*row[1:]), words, entities, counts.mean_length) for row in rows
    ]
    paths = [row[0] for row in rows]
    entries = {entry.path: entry for entry in index.catalog.pages(path=paths)}
    found = {
        entry.path: _Found(entry, signals, match.line, match.coverage)
        for row, match, signals in zip(rows, matches, ranking.fuse(matches), strict=True)
        if (entry := entries.get(row[0]))
    }
    if words and index.catalog.home.vectors.exists():
        _add_meaning(index, found, text, filters)
    _add_neighbours(index, found, filters)

    terms = {term for word in words for term in word.terms}
    return [
        result._replace(snippet=_snippet(index, found[result.entry.path], terms))
        for result in _ranked(index, found.values())[:limit]
    ]


def _ranked(index: SearchIndex, found: Iterable[_Found]) -> list[Result]:
    now, used = time.time(), usage.last_used(index.catalog.home)
    results = []
    for entry, signals, _, coverage in found:
        # A pin lifts a page that answers the query, not one that shares a word with it.
        standing = min(authority.standing(entry), authority.standing(entry) ** coverage)
        freshness = authority.freshness(entry, now, used.get(entry.path, 0))
        explanation = {**signals, "standing": standing, "freshness": freshness}
        results.append(Result(entry, sum(signals.values()) * standing * freshness, "", explanation))
    best: dict[str, Result] = {}
    # A session's page and its compiled handoff say the same, so only the page is listed.
    for result in sorted(results, key=lambda result: (-result.score, result.entry.path)):
        entry = result.entry
        subject = entry.path if entry.written else entry.session or entry.path
        first = best.setdefault(subject, result)
        if entry.kind == "session":
            best[subject] = first._replace(entry=entry)
    return list(best.values())


class _Counts:
    """How common terms are in the scopes being searched."""

    def __init__(self, index: SearchIndex, scopes: list[str]) -> None:
        self._index, self._scopes = index, scopes
        self.of = cache(lambda term: index.count(term, scopes))
        self.pages, self.lines = self.of(TOTALS)
        self.mean_length = self.of(LENGTH)[1] / (self.pages or 1) or 1

    def rarity(self, *terms: str) -> tuple[float, float]:
        pages, lines = map(max, zip(*map(self.of, terms), strict=True))
        return ranking.rarity(pages, self.pages), ranking.rarity(lines, self.lines)

    def word(self, stems: tuple[str, ...]) -> Word:
        longer = [term for stem in stems for term in self._completions(stem)]
        terms = {**dict.fromkeys(longer, _COMPLETION_SHARE), **dict.fromkeys(stems, 1.0)}
        return Word(terms, *self.rarity(*terms))

    def _completions(self, stem: str) -> list[str]:
        """Longer terms that start with this one: German joins its nouns, and people stop typing."""
        if stem.isdigit() or (len(stem) < _SHORTEST_PREFIX and stem < "\u3040"):
            return []
        most = _MOST_COMPLETIONS * (10 if len(stem) == 1 else 1)
        return self._index.completions(stem, self._scopes, most)


def _rarest_terms(words: list[Word], counts: _Counts, filters: Filters) -> list[str]:
    """The terms by which to find candidates. Common ones are left out while others find enough."""
    is_filtered = filters != Filters(filters.scopes)
    terms: list[str] = []
    matches = 0
    for word in sorted(words, key=lambda word: -word.pages):
        size = sum(counts.of(term)[0] for term in word.terms)
        if is_filtered or matches < CANDIDATES or matches + size <= _MOST_MATCHES:
            terms += word.terms
            matches += size
    return terms


def _add_meaning(index: SearchIndex, found: dict[str, _Found], text: str, filters: Filters) -> None:
    """With vectors on, a page gains by how far its likeness to the query is above the median."""
    from memwiki.search import vectors

    if not (alike := vectors.likenesses(index.catalog.home, text, filters.scopes)):
        return
    ranked = sorted(alike, key=lambda path: -alike[path].cosine)
    close = (index.catalog.get(path) for path in ranked if alike[path].cosine >= _LEAST_LIKENESS)
    for entry in islice(filter(filters.admit, filter(None, close)), CANDIDATES):
        if entry.version == alike[entry.path].version:
            found.setdefault(entry.path, _Found(entry, {}, alike[entry.path].line))
    floor = min(alike[ranked[len(ranked) // 2]].cosine, _LEAST_LIKENESS)
    span = max(alike[ranked[0]].cosine - floor, 0.1)
    leader = max(found.values(), key=lambda page: page.score, default=None)
    for path, (entry, signals, *_) in found.items():
        is_embedded = path in alike and alike[path].version == entry.version
        # A page that still waits for its vectors is taken to mean what its words say.
        share = (alike[path].cosine - floor) / span if is_embedded else sum(signals.values())
        signals["meaning"] = vectors.WEIGHT * max(share, 0)
    # Words are the surer evidence: the best match by text stays so if it has most of them.
    if leader and leader.coverage >= 0.5:
        leader.signals["meaning"] = vectors.WEIGHT


def _add_neighbours(index: SearchIndex, found: dict[str, _Found], filters: Filters) -> None:
    """A page that links to one of the best matches, or from it, gains a little."""
    catalog = index.catalog
    best = sorted(found.values(), key=lambda page: -page.score)[:_LINKED_FROM_TOP]
    for entry, score in [(page.entry, page.score) for page in best]:
        linked = (catalog.resolve(entry.path, link) for link in catalog.links(entry.path)[:20])
        for other in [*filter(None, linked), *catalog.backlinks(entry)[:20]]:
            is_twin = other.path == entry.path or other.session == entry.session != ""
            if filters.admit(other) and not (is_twin or other.is_derived or other.problem):
                signals = found.setdefault(other.path, _Found(other, {})).signals
                signals["link"] = max(signals.get("link", 0), _LINK_SHARE * score)


def _snippet(index: SearchIndex, found: _Found, terms: set[str]) -> str:
    lines = []
    with suppress(OSError, MemwikiError):
        lines = lines_of(read_page(index.catalog.home.wiki / found.entry.path).prose)
    start = found.line + (found.line == 0 and len(lines) > 1 and lines[0].startswith("# "))
    chunks = " ".join(line.lstrip("#>-* ") for line in lines[start : start + 4]).split()
    hits = (at for at, chunk in enumerate(chunks) if not terms.isdisjoint(stems_of(chunk).split()))
    first = next(hits, 0)
    first = first - 8 if first > 20 else 0  # a long line is entered shortly before its match
    text = " ".join(chunks[first:])
    if len(text) > SNIPPET_CHARACTERS:
        text = text[:SNIPPET_CHARACTERS].rsplit(" ", 1)[0] + "…"
    return ("…" if first else "") + one_line(clean(text))
