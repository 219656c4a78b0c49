"""The candidate statements of a handoff, and the choice of those that fit."""

import heapq
import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from memwiki_hooks.text import size


class Section(StrEnum):
    """In the order of the page. Each value is its heading."""

    GOAL = "Goal"
    CURRENT = "Current request"
    CONSTRAINTS = "Constraints"
    STATE = "Where things stand"
    NEXT = "Next steps"
    QUESTIONS = "Open questions"
    DECISIONS = "Decisions"
    DEAD_ENDS = "Dead ends"
    CHECKS = "Checks"
    FILES = "Files"
    COMMITS = "Commits"
    STORY = "Earlier in the session"


@dataclass(frozen=True)
class Fact:
    section: Section
    text: str
    weight: float  # about 10 for what must be there, and 1 for what is barely worth its bytes
    turn: int = 0
    place: int = 0  # within the turn
    quoted: bool = False  # the user's own words


# These are records, not prose: one may share most of its words with another and still be news.
_RECORDS = (Section.CHECKS, Section.FILES, Section.COMMITS)
_WORD = re.compile(r"[\u3040-\u9fff]{2}|[^\W_]{2,}")
_STEM_LENGTH = 6
_LEAST_WEIGHT = 1.0
_REPEAT = 0.7  # the share of one statement's words that makes another a repeat of it
_BYTES_PER_FACT = 5
_BYTES_PER_SECTION = 6
# Keeps the choice from favouring scraps, which cost little and say little.
_SMALLEST_COST = 90


def choose(facts: Iterable[Fact], budget: int) -> list[Fact]:
    """Take the most weight per byte, discounting what has been said. The best come first."""
    candidates = [fact for fact in facts if fact.weight >= _LEAST_WEIGHT]
    words = [_stems(fact.text) for fact in candidates]
    counts = Counter(stem for stems in words for stem in stems)
    rarity = {stem: math.log(1 + len(words) / count) for stem, count in counts.items()}
    chosen: list[int] = []
    said: set[str] = set()

    def worth(index: int) -> float:
        fact, stems = candidates[index], words[index]
        if fact.section in _RECORDS or not stems:
            return fact.weight
        total = sum(rarity[stem] for stem in stems)
        news = sum(rarity[stem] for stem in stems - said) / total
        if news < 1 - _REPEAT and any(
            sum(rarity[stem] for stem in stems & words[other]) >= _REPEAT * total
            for other in chosen
            # The agent saying that it did a thing is no repeat of the user asking for it.
            if candidates[other].section not in _RECORDS and candidates[other].quoted == fact.quoted
        ):
            return 0.0
        return fact.weight * (0.7 + 0.3 * news if fact.quoted else 0.35 + 0.65 * news)

    def rank(index: int) -> tuple[float, int]:
        cost = max(size(candidates[index].text), _SMALLEST_COST)
        # Rounding keeps the order of a sum from deciding between equals.
        return round(-worth(index) / math.sqrt(cost), 9), index

    # Worth only falls as more is said, so a candidate needs a new look only when it is on top.
    queue = sorted(map(rank, range(len(candidates))))
    sections: set[Section] = set()
    while queue and budget > _BYTES_PER_FACT:
        index = heapq.heappop(queue)[1]
        fact = candidates[index]
        heading = 0 if fact.section in sections else len(fact.section) + _BYTES_PER_SECTION
        cost = size(fact.text) + _BYTES_PER_FACT + heading
        if cost > budget or worth(index) < _LEAST_WEIGHT:
            continue
        if queue and (current := rank(index)) > queue[0]:
            heapq.heappush(queue, current)
            continue
        chosen.append(index)
        sections.add(fact.section)
        said |= words[index]
        budget -= cost
    return [candidates[index] for index in chosen]


def _stems(text: str) -> frozenset[str]:
    return frozenset(word[:_STEM_LENGTH] for word in _WORD.findall(text.lower()))
