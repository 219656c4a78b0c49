"""Three-way merging of lines. Pure, and the same on every machine."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

Lines = list[str]

# Aligning is quadratic at worst. A larger change is taken as one piece.
_MOST_ALIGNED = 5000


class Clash(NamedTuple):
    one: Lines
    other: Lines


def merge_lines(base: Lines | None, one: Lines, other: Lines) -> Iterator[Lines | Clash]:
    if base is None:
        yield from _without_base(one, other)
        return
    in_one, in_other = _kept(base, one), _kept(base, other)
    anchors = [(at, in_one[at], in_other[at]) for at in in_one if at in in_other]
    base_from = one_from = other_from = 0
    for base_at, one_at, other_at in [*anchors, (len(base), len(one), len(other))]:
        old = base[base_from:base_at]
        first, second = one[one_from:one_at], other[other_from:other_at]
        if second in (old, first):
            yield first
        elif first == old:
            yield second
        else:
            yield from _both_changed(old, first, second)
        yield base[base_at : base_at + 1]
        base_from, one_from, other_from = base_at + 1, one_at + 1, other_at + 1


def _both_changed(old: Lines, one: Lines, other: Lines) -> Iterator[Lines | Clash]:
    if len(old) == len(one) == len(other):  # neighbouring items of a list, edited in place
        rows = list(zip(old, one, other, strict=True))
        if all(was in (first, second) for was, first, second in rows):
            merged = [second if first == was else first for was, first, second in rows]
            if set(one + other) - set(merged) <= set(old) - (set(one) & set(other)):
                yield merged
                return
    yield from _narrowed(one, other)


def _without_base(one: Lines, other: Lines) -> Iterator[Lines | Clash]:
    """Nothing tells what was removed, so every line stays."""
    shorter, longer = sorted((one, other), key=len)
    remaining = iter(longer)
    if all(line in remaining for line in shorter):
        yield longer
    else:
        yield from _narrowed(one, other)


def _narrowed(one: Lines, other: Lines) -> Iterator[Lines | Clash]:
    head, tail = _shared_ends(one, other)
    yield one[:head]
    yield Clash(one[head : len(one) - tail], other[head : len(other) - tail])
    yield one[len(one) - tail :]


def _kept(base: Lines, changed: Lines) -> dict[int, int]:
    """Where each surviving line of `base` now is, in order."""
    head, tail = _shared_ends(base, changed)
    old, new = base[head : len(base) - tail], changed[head : len(changed) - tail]
    runs = [(0, 0, head)]
    if max(len(old), len(new)) <= _MOST_ALIGNED:
        blocks = SequenceMatcher(None, old, new).get_matching_blocks()
        runs += [(head + block.a, head + block.b, block.size) for block in blocks]
    runs.append((len(base) - tail, len(changed) - tail, tail))
    return {was + step: now + step for was, now, length in runs for step in range(length)}


def _shared_ends(one: Lines, other: Lines) -> tuple[int, int]:
    most = min(len(one), len(other))
    head = next((at for at in range(most) if one[at] != other[at]), most)
    tail = next((at for at in range(most - head) if one[~at] != other[~at]), most - head)
    return head, tail
