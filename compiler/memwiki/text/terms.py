"""Text as search terms. The command line and the site index and query the same terms."""

import re
import unicodedata
from functools import lru_cache

_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
# `C++` and `C#` keep their signs.
_SPACED_WORD = r"\w+(?:(?:\+\+|#)(?!\w))?"
# A word ends where the script changes. This takes 8 ms to compile, so only such text pays for it.
_WORD = f"[{_CJK}]+|" + _SPACED_WORD.replace(r"\w", rf"[^\W{_CJK}]", 1)
_spaced_words = re.compile(_SPACED_WORD).findall
_PART_BOUNDARY = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_UMLAUTS_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})

STOP_WORDS = frozenset(
    "a about after all also am an and any are as at be because been before being both but by can "
    "could d did didn do does doesn doing don during each for from had has have having he her "
    "here hers him his how i if in into is isn it its just ll m me might more most my no nor not "
    "of on once only or other our out over re s she should so some such t than that the their "
    "them then there these they this those through to too under until up us ve very was we were "
    "what when where which while who whom whose why will with would you your "
    "aber als auch auf aus bei bitte das dass dem den der des die ein eine einem einen einer es "
    "fur fuer haben hatte ich im ist kann mit nach nicht noch oder sich sie sind uber ueber und "
    "uns von vom warum welche wenn wer wie wir wird wurde zu zum zur".split()
)


def words(text: str) -> list[str]:
    if text.isascii():
        return _spaced_words(text)
    text = unicodedata.normalize("NFKC", text)
    return re.findall(_WORD, text) if max(text) >= _CJK[0] else _spaced_words(text)


def terms(text: str) -> list[str]:
    return [term for word in words(text) for term in terms_of(word)]


@lru_cache(maxsize=10_000)
def terms_of(word: str) -> tuple[str, ...]:
    """`parseWeek` gives itself and its parts, `Größe` both ASCII spellings, CJK its pairs."""
    if word.isascii() and word.isalpha() and word[1:].islower():
        return (word.lower(),)
    if _is_cjk(word):
        # The last character stands alone, so that each one starts a term.
        return tuple(word[at : at + 2] for at in range(len(word)))
    word = word.replace("++", "plusplus").replace("#", "sharp")
    parts = [part for part in _PART_BOUNDARY.split(word) if part]
    spellings = ["".join(parts), *parts] if len(parts) > 1 else parts
    folded = (
        _without_accents(variant)
        for spelling in map(str.casefold, spellings)
        for variant in (spelling, spelling.translate(_UMLAUTS_SPELT_OUT))
    )
    return tuple(dict.fromkeys(folded))


def key_terms(text: str) -> set[str]:
    """The terms that say what a text is about."""
    return set(terms(text)) - STOP_WORDS


def slug(text: str) -> str:
    """A name for comparing and for paths: folded words joined by dashes."""
    return "-".join(_without_accents(word.casefold()) for word in words(text.replace("_", " ")))


def _is_cjk(word: str) -> bool:
    return word >= _CJK[0] and bool(re.match(f"[{_CJK}]", word))


def _without_accents(word: str) -> str:
    if word.isascii() or _is_cjk(word):
        return word
    letters = unicodedata.normalize("NFD", word)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
