"""How much each term of a page counts, by lunr's BM25.

A page is scored on its own, so that one change never touches the weights of other pages. What
depends on the whole wiki, a term's rarity, is supplied by the browser.
"""

import math
from collections import Counter
from functools import lru_cache
from itertools import chain

from lunr.builder import Builder  # type: ignore[import-untyped]
from lunr.idf import idf  # type: ignore[import-untyped]

from memwiki.text.terms import STOP_WORDS, terms

LONGEST_TERM = 64

# One letter stands for a weight. The search script holds the same alphabet and step.
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_STEP = 1.25
_LIGHTEST = 0.05

_BOOST = {"title": 3, "text": 1}
_TYPICAL_LENGTH = {"title": 6, "text": 250}
_PAGE = "page"

_terms_between_spaces = lru_cache(maxsize=10_000)(terms)


class _FieldScorer(Builder):  # type: ignore[misc]
    """lunr's builder, for one field of one page whose terms are counted already."""

    def __init__(self, field: str, counts: dict[str, int], length: int) -> None:
        super().__init__()
        self.field(field, _BOOST[field])
        posting = {field: {_PAGE: None}}
        # This boost cancels the rarity that lunr would reckon from the one page.
        self.document_count, self._documents = 1, {_PAGE: {"boost": 1 / idf(posting, 1)}}
        self.inverted_index = {term: {"_index": at, **posting} for at, term in enumerate(counts)}
        self.field_term_frequencies = {f"{field}/{_PAGE}": counts}
        self.field_lengths = {f"{field}/{_PAGE}": length}
        self.average_field_length = _TYPICAL_LENGTH

    def vector(self) -> list[float]:
        self._create_field_vectors()
        (vector,) = self.field_vectors.values()
        return list(vector.elements[1::2])


def weigh(title: str, text: str) -> dict[str, str]:
    """The letter for each term."""
    weights = _score("text", text)
    for term, weight in _score("title", title).items():
        weights[term] = weights.get(term, 0) + weight
    return {term[:LONGEST_TERM]: _letter(weight) for term, weight in weights.items()}


def _score(field: str, text: str) -> dict[str, float]:
    counts = Counter(chain.from_iterable(map(_terms_between_spaces, text.split())))
    length = counts.total() - sum(counts[word] for word in STOP_WORDS & counts.keys())
    # Terms that are equally frequent weigh the same, so one of each is enough for lunr.
    samples = {count: term for term, count in counts.items()}
    scorer = _FieldScorer(field, {term: count for count, term in samples.items()}, length)
    weight_of_count = dict(zip(samples, scorer.vector(), strict=True))
    return {term: weight_of_count[count] for term, count in counts.items()}


@lru_cache(maxsize=10_000)
def _letter(weight: float) -> str:
    steps = round(math.log(max(weight / _LIGHTEST, 1), _STEP))
    return _LETTERS[min(steps, len(_LETTERS) - 1)]
