"""Choosing the facts that fit: the most weight per byte, discounting what has been said."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from memwiki.sessions.facts import Fact, Section
from memwiki_hooks.text import size

# These are records, not prose: one may share most of its words with another and still be news.
_RECORDS = (Section.CHECKS, Section.FILES, Section.COMMITS)
_WORD = re.compile(r"[\u3040-\u9fff]{2}|[^\W_]{2,}")
_STEM_LENGTH = 6
_LEAST_WEIGHT = 1.0
_LEAST_WORTH = 0.65  # after the discounts
_REPEAT = 0.7  # the share of one statement's words that makes another a repeat of it
_BYTES_PER_FACT = 5
_BYTES_PER_SECTION = 6
# Keeps the choice from favouring scraps, which cost little and say little.
_SMALLEST_COST = 100
_THRIFT = 0.42  # below 1, because a longer statement also says more
# After this many facts in a section, or in one turn of the story, the next is worth half.
_CROWDED_SECTION = 12
_CROWDED_TURN = 8
_LONG_STORY_BYTES = 3600

Bundle = list[Fact]  # chosen together or not at all


def choose(facts: Iterable[Fact], budget: int) -> list[Fact]:
    """The best come first.

    In the story a prompt and the start of its answer go together, and come before the rest of
    their turn, so that no question lacks its answer and no detail its subject.
    """
    candidates = [fact for fact in facts if fact.weight >= _LEAST_WEIGHT or fact.leads]
    page, bundles, details = _Page(candidates), *_bundles(candidates)
    # Worth only falls as more is said, so a bundle needs a new look only when it is on top.
    queue = sorted((page.rank(bundle), index) for index, bundle in enumerate(bundles))
    while queue and budget > _BYTES_PER_FACT:
        index = heapq.heappop(queue)[1]
        bundle = bundles[index]
        if (cost := page.cost(bundle)) > budget or page.worth(bundle) < _LEAST_WORTH:
            continue
        if queue and (current := (page.rank(bundle), index)) > queue[0]:
            heapq.heappush(queue, current)
            continue
        page.add(bundle)
        budget -= cost
        for detail in details.pop(bundle[0].turn, []) if _opens_exchange(bundle[0]) else []:
            heapq.heappush(queue, (page.rank([detail]), len(bundles)))
            bundles.append([detail])
    return page.facts


def _opens_exchange(fact: Fact) -> bool:
    return fact.leads and fact.section == Section.STORY


def _bundles(facts: list[Fact]) -> tuple[list[Bundle], dict[int, list[Fact]]]:
    """What may be chosen at once, and each turn's details, which wait for its exchange."""
    exchanges: defaultdict[int, Bundle] = defaultdict(list)
    details: defaultdict[int, list[Fact]] = defaultdict(list)
    singles = []
    for fact in filter(_opens_exchange, facts):
        exchanges[fact.turn].append(fact)
    for fact in facts:
        if fact.section != Section.STORY or fact.turn not in exchanges:
            singles.append([fact])
        elif not fact.leads:
            details[fact.turn].append(fact)
    return [*singles, *exchanges.values()], details


class _Page:
    """What has been chosen so far."""

    def __init__(self, candidates: list[Fact]) -> None:
        self.facts: list[Fact] = []
        self._stems = {fact.text: _stems(fact.text) for fact in candidates}
        counts = Counter(stem for stems in self._stems.values() for stem in stems)
        self._rarity = {
            stem: math.log(1 + len(candidates) / count) for stem, count in counts.items()
        }
        self._said: set[str] = set()
        self._story_bytes = 0
        self._crowd: Counter[tuple[Section, int]] = Counter()

    def add(self, bundle: Bundle) -> None:
        for fact in bundle:
            self.facts.append(fact)
            self._said |= self._stems[fact.text]
            self._crowd[_group(fact)] += 1
            self._story_bytes += size(fact.text) * (fact.section == Section.STORY)

    def cost(self, bundle: Bundle) -> int:
        section = bundle[0].section
        is_open = any(fact.section == section for fact in self.facts)
        heading = 0 if is_open else len(section) + _BYTES_PER_SECTION
        return heading + sum(size(fact.text) + _BYTES_PER_FACT for fact in bundle)

    def rank(self, bundle: Bundle) -> float:
        length = max(sum(size(fact.text) for fact in bundle), _SMALLEST_COST)
        return -self.worth(bundle) / math.pow(length, _THRIFT)

    def worth(self, bundle: Bundle) -> float:
        return sum(map(self._worth, bundle))

    def _worth(self, fact: Fact) -> float:
        stems = self._stems[fact.text]
        if fact.section in _RECORDS or not stems:
            return fact.weight
        total = self._mass(stems)
        news = self._mass(stems - self._said) / total
        if (
            news < 1 - _REPEAT
            and not fact.leads
            and any(
                self._mass(stems & self._stems[other.text]) >= _REPEAT * total
                for other in self.facts
                # The agent saying that it did a thing is no repeat of the user asking for it.
                if other.section not in _RECORDS and _is_asked(other) == _is_asked(fact)
            )
        ):
            return 0.0
        room = _CROWDED_TURN if fact.section == Section.STORY else _CROWDED_SECTION
        novelty = 0.7 + 0.3 * news if fact.quoted else 0.55 + 0.45 * news
        story = self._story_bytes / _LONG_STORY_BYTES if fact.section == Section.STORY else 0
        return fact.weight * novelty / (1 + self._crowd[_group(fact)] / room + story**2)

    def _mass(self, stems: frozenset[str]) -> float:
        # An exact sum, so that the order of a set cannot decide between equals.
        return math.fsum(map(self._rarity.__getitem__, stems))


def _is_asked(fact: Fact) -> bool:
    return fact.quoted or fact.section in (Section.GOAL, Section.CURRENT)


def _group(fact: Fact) -> tuple[Section, int]:
    return fact.section, fact.turn if fact.section == Section.STORY else 0


def _stems(text: str) -> frozenset[str]:
    return frozenset(word[:_STEM_LENGTH] for word in _WORD.findall(text.lower()))
