"""What a repository's history says: its periods, its hot spots, its decisions and its reverts."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from memwiki.text.cutting import shorten, split_sentences
from memwiki.text.terms import STOP_WORDS
from memwiki.upkeep import cues
from memwiki_hooks.git import git
from memwiki_hooks.text import one_line

RECENT_COMMITS = 2000  # listing each commit's files is what makes `git log` slow
_PATIENCE_SECONDS = 120
_MOST_PERIODS = 24
_SWEEPING = 40  # a commit of more files than this reformats or moves them
_MAY_DECIDE = (
    "instead",
    "decid",
    "chose",
    "rather than",
    "in favo",
    "switch",
    "deliberate",
    "statt",
)
_REPLACES = re.compile(
    r"(?i)(?:\w+(?:\(.+?\))?: )?(?:(?:switch|migrate)\b.* to |replace\b.* with )"
)
_RELEASE = re.compile(r"tag: (v?\d[^,]*)")
_CHURN = re.compile(r"(?i)(?:^|/)(?:change(?:s|log)[^/]*|[^/]*[.-]lock(?:\.\w+)?|go\.sum|\.[^/]*)$")
_HOUSEKEEPING = re.compile(r"(?i)merge |bump |chore|wip\b|typo|fixup!|release |revert ")
_COMMON_WORDS = STOP_WORDS | set(
    "add added adds fix fixed fixes update updated updates remove removed use make merge branch "
    "pull request feat chore test tests docs bump version change changes new support".split()
)


class Commit(NamedTuple):
    name: str
    day: str
    references: str
    subject: str
    body: str


@dataclass(frozen=True)
class Period:
    name: str
    count: int
    themes: list[str]
    releases: list[str]
    highlights: list[Commit]


def commits(root: str) -> list[Commit]:
    """Newest first."""
    records = _log(root, "--format=%x00%h%x01%cs%x01%D%x01%s%x01%b").split("\0")[1:]
    return [Commit(*record.split("\x01", 4)) for record in records]


def periods(history: list[Commit], redact: Callable[[str], str]) -> list[Period]:
    """By month, by quarter or by year: the finest that keeps the page short."""
    namings: list[Callable[[str], str]] = [
        lambda day: day[:7],
        lambda day: f"{day[:4]}, quarter {(int(day[5:7]) + 2) // 3}",
        lambda day: day[:4],
    ]
    days = {commit.day for commit in history}
    name_of = next(
        (naming for naming in namings if len(set(map(naming, days))) <= _MOST_PERIODS), namings[-1]
    )
    ordered = sorted(history, key=lambda commit: commit.day, reverse=True)
    return [
        _period(name, list(group), redact)
        for name, group in groupby(ordered, lambda commit: name_of(commit.day))
    ]


def hot_spots(root: str) -> Counter[str]:
    """How many of the recent commits changed each file."""
    listing = _log(
        root, f"-n{RECENT_COMMITS}", "--no-renames", "--name-only", "--relative", "--format=%x00"
    )
    changes = [record.strip().split("\n") for record in listing.split("\0")]
    paths = (path for change in changes if len(change) <= _SWEEPING for path in change)
    return Counter(path for path in paths if path and not _CHURN.search(path))


def decisions(
    history: list[Commit], most: int, redact: Callable[[str], str]
) -> list[tuple[Commit, str]]:
    """The newest commits that say why one way was chosen, each with the sentence that does."""
    found: list[tuple[Commit, str]] = []
    for commit in history:
        is_switch, lowered = _REPLACES.match(commit.subject), commit.body[:2000].lower()
        if len(found) < most and (is_switch or any(word in lowered for word in _MAY_DECIDE)):
            reasons = [
                text
                for text in _sentences(commit, redact)
                if cues.DECISION.search(cues.normalise(text))
            ]
            if reasons or is_switch:
                found.append((commit, next(iter(reasons or _sentences(commit, redact)), "")))
    return found


def reverts(
    history: list[Commit], most: int, redact: Callable[[str], str]
) -> list[tuple[Commit, str]]:
    undone = [commit for commit in history if commit.subject.lower().startswith("revert")][:most]
    return [
        (
            commit,
            next((text for text in _sentences(commit, redact) if "reverts commit" not in text), ""),
        )
        for commit in undone
    ]


def _sentences(commit: Commit, redact: Callable[[str], str]) -> list[str]:
    paragraphs = re.split(r"\n\s*(?:\n|[-*] )", redact(commit.body))[:6]
    prose = (
        one_line(paragraph)
        for paragraph in paragraphs
        if not re.match(r"\s*[\w-]+-(?:by|id):", paragraph, re.I)
    )
    return [
        shorten(sentence, 260) for paragraph in prose for sentence in split_sentences(paragraph)
    ]


def _period(name: str, group: list[Commit], redact: Callable[[str], str]) -> Period:
    notable = [commit for commit in group if not _HOUSEKEEPING.match(commit.subject)]
    sample = "\n".join(commit.subject[:100] for commit in notable[:: len(notable) // 500 + 1])
    words = Counter(re.findall(r"\b[^\W\d_]{3,}\b", redact(sample).lower()))
    themes = [
        word for word, count in words.most_common(80) if count > 1 and word not in _COMMON_WORDS
    ]
    # People explain the changes that matter.
    highlights = sorted(notable, key=lambda commit: -min(len(commit.body), 600))[:4]
    releases = [tag for commit in group for tag in _RELEASE.findall(commit.references)]
    return Period(name, len(group), themes[:6], releases[::-1], highlights)


def _log(root: str, *options: str) -> str:
    """A package in a monorepo has only its own history."""
    settings = ("-c", "core.quotePath=false", "-c", "log.showSignature=false")
    below = ("--", ".") if git(root, "rev-parse", "--show-prefix", seconds=5) else ()
    arguments = (*settings, "log", "--no-color", "--encoding=UTF-8", *options, *below)
    return git(root, *arguments, seconds=_PATIENCE_SECONDS) or ""
