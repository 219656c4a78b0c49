"""The files, symbols, tools and proper nouns that a text names."""

import re
from itertools import filterfalse

MOST_ENTITIES = 300
_LONGEST = 80
_PUNCTUATION = "`'\"“”‘’()[]{}<>*,;:!?."
_SHAPED = re.compile(
    r"[\w./-]*\w\.[A-Za-z]\w{0,7}"  # a file, or a dotted name
    r"|\w+(?:(?:_|::)\w+)+"
    r"|[A-Za-z]*[a-z][A-Z]\w*"
    r"|[A-Z][A-Z\d]+[a-z]*"
)
_COMMAND = re.compile(r"`(?<!\S`)([a-z][\w-]{1,30})[ `]")
# A capital inside a sentence. German nouns have one too, and are worth finding as well.
_PROPER_NOUN = re.compile(r"[A-Z](?<=[a-z,] [A-Z])[a-z]{2,}\b")
_ABBREVIATIONS = frozenset(("e.g", "i.e", "z.b", "d.h", "ok", "utc"))


def entities(text: str) -> list[str]:
    """The names in a text, in lower case. A path also gives its last part."""
    chunks = text.split()
    odd = {*filterfalse(str.isalpha, chunks), *filterfalse(str.islower, chunks)}
    words = {word.strip(_PUNCTUATION) for word in odd}
    shaped = [word for word in words if not _is_plain(word) and _SHAPED.fullmatch(word)]
    found = [*shaped, *(word.rpartition("/")[2] for word in shaped if "/" in word)]
    found += _PROPER_NOUN.findall(text) + (_COMMAND.findall(text) if "`" in text else [])
    names = {name.casefold() for name in found} - _ABBREVIATIONS
    return sorted(sorted(names, key=lambda name: (name.isalpha(), name))[:MOST_ENTITIES])


def _is_plain(word: str) -> bool:
    return len(word) > _LONGEST or (word.isalpha() and word[1:].islower())
