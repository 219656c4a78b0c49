"""How well a page's text answers a query: as a whole, in its best passages, and by entity."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

K1, B = 1.2, 0.75
TITLE_HITS = 2  # a word in the title counts as this many in the text
# In characters of stems: about a sentence, and about three paragraphs.
WINDOWS = (120, 500)
PHRASE_GAP = 22
WEIGHTS = {"page": 0.3, "passage": 0.3, "sentence": 0.25, "phrase": 0.1, "entity": 0.05}
_MOST_HITS = 60
_HALF = 0.5  # within a passage, this many hits give a word half of its weight


class Word(NamedTuple):
    """One word of the query."""

    terms: dict[str, float]  # what matches it, and how fully
    pages: float  # its rarity among pages
    lines: float  # and among lines


class Text(NamedTuple):
    title: str
    body: str
    entities: str


class Match(NamedTuple):
    signals: dict[str, float]
    line: int  # where its best sentence is
    coverage: float  # the share of the query's words that it holds


def rarity(count: int, total: int) -> float:
    return math.log(1 + (max(total - count, 0) + 0.5) / (count + 0.5))


def match(text: Text, words: list[Word], entities: dict[str, float], mean_length: float) -> Match:
    titled = [
        max((share for term, share in word.terms.items() if f" {term} " in text.title), default=0.0)
        for word in words
    ]
    hits = sorted(
        (position, index, share)
        for index, word in enumerate(words)
        for term, share in word.terms.items()
        for position in _positions(text.body, term)
    )
    counts = [share * TITLE_HITS for share in titled]
    for _, index, share in hits:
        counts[index] += share
    damping = K1 * (1 - B + B * len(text.body) / mean_length)
    sentence, start = _best_window(hits, words, titled, WINDOWS[0])
    signals = {
        "page": sum(word.pages * n / (n + damping) for word, n in zip(words, counts, strict=True)),
        "passage": _best_window(hits, words, titled, WINDOWS[1])[0],
        "sentence": sentence,
        "phrase": _phrases(hits, words),
        "entity": sum(weight for name, weight in entities.items() if f" {name} " in text.entities),
    }
    return Match(signals, text.body.count("\n", 0, start + 1), sum(map(bool, counts)) / len(words))


def fuse(matches: list[Match]) -> list[dict[str, float]]:
    """Each signal as its weighted share of the best page's, so that their sum is at most 1."""
    best = {name: max((page.signals[name] for page in matches), default=0) or 1 for name in WEIGHTS}
    return [
        {name: weight * page.signals[name] / best[name] for name, weight in WEIGHTS.items()}
        for page in matches
    ]


Hit = tuple[int, int, float]  # position, which word, how fully


def _positions(body: str, term: str) -> Iterator[int]:
    position, needle = -1, f" {term} "
    for _ in range(_MOST_HITS):
        if (position := body.find(needle, position + 1)) < 0:
            return
        yield position


def _best_window(
    hits: list[Hit], words: list[Word], titled: list[float], width: int
) -> tuple[float, int]:
    """The best stretch of text, read together with the title, and where it starts."""
    counts, weights = list(titled), [word.lines for word in words]
    score = sum(weight * n / (n + _HALF) for weight, n in zip(weights, counts, strict=True))
    best, start, first = score, 0, 0
    # Written out, because most of a search's time passes here.
    for position, index, share in hits:
        before = counts[index]
        counts[index] = after = before + share
        score += weights[index] * (after / (after + _HALF) - before / (before + _HALF))
        while hits[first][0] < position - width:
            _, leaving, lost = hits[first]
            before = counts[leaving]
            counts[leaving] = after = before - lost
            score += weights[leaving] * (after / (after + _HALF) - before / (before + _HALF))
            first += 1
        if score > best + 1e-9:
            best, start = score, hits[first][0]
    return best, start


def _phrases(hits: list[Hit], words: list[Word]) -> float:
    """Words that stand side by side in the query and in the page."""
    pairs = {
        min(one[1], other[1])
        for one, other in pairwise(hits)
        if abs(one[1] - other[1]) == 1 and other[0] - one[0] <= PHRASE_GAP
    }
    return sum(min(words[index].lines, words[index + 1].lines) for index in pairs)
