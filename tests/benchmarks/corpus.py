"""Seeded, made-up text whose word frequencies follow Zipf's law, as those of real prose do."""

import itertools
import random
from functools import cache

from memwiki.text.terms import STOP_WORDS

_KINDS = ["notes"] * 17 + ["decisions", "gotchas", "procedures"]


@cache
def _vocabulary():
    chance = random.Random(1)
    syllables = [a + b + c for a in "bdfgklmnprstvz" for b in "aeiou" for c in ("", "n", "r", "l")]
    made_up = ("".join(chance.choices(syllables, k=chance.randint(2, 3))) for _ in range(30_000))
    words = sorted(STOP_WORDS, key=lambda word: (len(word), word))[:80] + list(
        dict.fromkeys(made_up)
    )
    return words, list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))


def phrase(chance, length):
    words, weights = _vocabulary()
    return " ".join(chance.choices(words, cum_weights=weights, k=length))


def paragraph(chance, sentences=4):
    text = " ".join(
        f"{phrase(chance, chance.randint(8, 18)).capitalize()}." for _ in range(sentences)
    )
    return f"{text} See `src/{phrase(chance, 2).replace(' ', '_')}.py`."


def write_notes(folder, count):
    """Pages of about 3 KB in a project's folder."""
    chance = random.Random(2)
    for number in range(count):
        parts = [f"## {phrase(chance, 3)}\n\n{paragraph(chance, 7)}" for _ in range(5)]
        path = folder / chance.choice(_KINDS) / f"page-{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n\n".join([f"# {phrase(chance, 5)}", *parts]) + "\n")


def queries(count):
    """From one to ten words, drawn as often as the pages use them."""
    chance = random.Random(3)
    return [phrase(chance, chance.randint(1, 10)) for _ in range(count)]
