"""Pages and queries as stems. Nothing that a user types reaches SQLite as syntax."""

import re
import threading
from typing import NamedTuple

import snowballstemmer

from memwiki.text.entities import entities
from memwiki.text.terms import STOP_WORDS, terms_of, words

LONGEST_QUERY = 1000
MOST_WORDS = 32
ENTITY_MARK = "§"  # the index takes any character outside ASCII as a letter

_MOST_REMEMBERED = 200_000
_MOST_KEPT = 30_000
_SEPARATORS = re.compile(r"[\W_]+")
_LINK_TARGET = re.compile(r"\]\([^()\s]*\.md\)")
# The stemmer knows only regular forms, and a question seldom has its answer's tense.
_IRREGULAR = {
    form: forms.split("/")[0]
    for forms in (
        "begin/began/begun break/broke/broken bring/brought build/built buy/bought catch/caught "
        "child/children choose/chose/chosen/choice come/came decide/decision draw/drew/drawn "
        "drive/drove/driven eat/ate/eaten fall/fell/fallen feel/felt find/found fly/flew/flown "
        "forget/forgot/forgotten freeze/froze/frozen get/got/gotten give/gave/given go/went/gone "
        "grow/grew/grown hang/hung hear/heard hide/hid/hidden hold/held index/indices keep/kept "
        "know/knew/known lead/led lose/lost make/made mean/meant meet/met pay/paid "
        "rewrite/rewrote/rewritten run/ran say/said see/saw/seen sell/sold send/sent "
        "speak/spoke/spoken spend/spent take/took/taken teach/taught tell/told think/thought "
        "throw/threw/thrown understand/understood win/won write/wrote/written"
    ).split()
    for form in forms.split("/")
}
_stemmer, _stemming = snowballstemmer.stemmer("english"), threading.Lock()
_stemmer.maxCacheSize = 0  # `stems_of` has its own


class Query(NamedTuple):
    words: list[tuple[str, ...]]  # for each, its stems: any of them is a match
    entities: list[str]


def stem(term: str) -> str:
    regular = _IRREGULAR.get(term) or _IRREGULAR.get(term.removesuffix("s"), term)
    with _stemming:
        return str(_stemmer.stemWord(regular))


class _Stems(dict[str, str]):
    """The stems of each run of characters between spaces. Far quicker than `lru_cache`."""

    def __missing__(self, chunk: str) -> str:
        parts = words(chunk)
        # `rows,` and `(rows)` take what is known of `rows`.
        found = map(stem, terms_of(chunk)) if parts == [chunk] else map(self.__getitem__, parts)
        stems = " ".join(filter(None, found))
        # Paths and addresses seldom recur, and the common words come first.
        if len(self) < _MOST_REMEMBERED and len(chunk) < 20 and "/" not in chunk:
            self[chunk] = stems
        return stems


_stems = _Stems()
stems_of = _stems.__getitem__


def forget_stems() -> None:
    """Many are worth their memory while many pages are indexed, but not for a watcher's life."""
    if len(_stems) > _MOST_KEPT:
        _stems.clear()


def lines_of(prose: str) -> list[str]:
    return [line for line in _LINK_TARGET.sub("]", prose).split("\n") if line.strip()]


def stemmed(line: str) -> str:
    return " ".join(filter(None, map(stems_of, line.split())))


def entity_terms(text: str) -> list[str]:
    return [ENTITY_MARK + _SEPARATORS.sub(ENTITY_MARK, name) for name in entities(text)]


def parse_query(text: str) -> Query:
    text = text[:LONGEST_QUERY]
    spellings = [spelling for word in words(text) for spelling in _spellings(word)]
    telling = [spelling for spelling in spellings if spelling[0] not in STOP_WORDS] or spellings
    stems = dict.fromkeys(tuple(dict.fromkeys(map(stem, spelling))) for spelling in telling)
    return Query(list(stems)[:MOST_WORDS], entity_terms(text)[:MOST_WORDS])


def _spellings(word: str) -> list[tuple[str, ...]]:
    """`Größe` is one word with two spellings. `parseWeek` and a run of CJK are several words."""
    found = terms_of(word)
    if len(found) == 2 and not word.isascii() and word[0] < "\u3040":
        return [found]
    is_cjk = word[0] >= "\u3040" and len(found) > 1 and len(found[-1]) == 1
    return [(term,) for term in (found[:-1] if is_cjk else found)]
