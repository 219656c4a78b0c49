"""How much each term of a page counts, by lunr's BM25.

A page is weighed on its own, so that one change never touches the weights of other pages. What
depends on the whole wiki, a term's rarity, is supplied by the browser.
"""

import math
from collections import Counter

from lunr.builder import Builder  # type: ignore[import-untyped]
from lunr.idf import idf  # type: ignore[import-untyped]

from memwiki.wiki.terms import STOP_WORDS, terms

LONGEST_TERM = 64

# One letter stands for a weight. The search script holds the same alphabet and step.
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_STEP = 1.25
_LIGHTEST = 0.05

_BOOST = {"title": 3, "text": 1}
_TYPICAL_LENGTH = {"title": 6, "text": 250}


class _PageBuilder(Builder):  # type: ignore[misc]
    def _calculate_average_field_lengths(self) -> None:
        self.average_field_length = _TYPICAL_LENGTH

    def _create_token_set(self) -> None:
        self.token_set = None  # it serves queries only, and is the slowest part to build


def weigh(title: str, text: str) -> dict[str, str]:
    """The letter for each term."""
    builder = _PageBuilder()
    for name, boost in _BOOST.items():
        builder.field(name, boost)
    builder.add({"id": "page", "title": _terms(title), "text": _terms(text)})
    index = builder.build()
    scores = Counter[int]()
    for vector in index.field_vectors.values():
        scores.update(dict(zip(vector.elements[::2], vector.elements[1::2], strict=True)))
    return {
        term: _letter(scores[posting["_index"]] / idf(posting, 1))
        for term, posting in index.inverted_index.items()
    }


def _terms(text: str) -> list[str]:
    """Stop words count once: they can be found, and do not make a page seem long."""
    found = [term[:LONGEST_TERM] for term in terms(text)]
    return [term for term in found if term not in STOP_WORDS] + sorted(STOP_WORDS & {*found})


def _letter(weight: float) -> str:
    steps = round(math.log(max(weight / _LIGHTEST, 1), _STEP))
    return _LETTERS[min(steps, len(_LETTERS) - 1)]
