"""A repository's decision records: what each is called in the wiki, and whether it holds."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from memwiki.text.cutting import shorten
from memwiki.text.prose import plain
from memwiki.text.terms import slug
from memwiki.upkeep.documents import Document
from memwiki_hooks.files import tag
from memwiki_hooks.text import clip

_LONGEST_NAME_BYTES = 100
_USUAL_FOLDER = re.compile(
    r"(?i)\.?(?:docs?|documentation|architecture|adrs?|decisions?|decision-records)"
)
# "Supersedes 1" and "Ersetzt ADR 1" stand in the record that holds.
_ENDED = re.compile(
    r"(?i)\b(?:super[sc]eded|deprecated|rejected|withdrawn|abandoned|obsolete"
    r"|abgelehnt|verworfen|veraltet|ersetzt(?!:? (?:adr|\d)))\b"
)
_NOT_YET = re.compile(r"(?i)\b(?:proposed|draft|entwurf|vorgeschlagen)\b")
_ACCEPTED = re.compile(r"(?i)\b(?:accepted|approved|angenommen|akzeptiert)\b")
_SUCCESSOR = re.compile(r"(?i)\b(?:by|durch)\b\D{0,20}(\d{1,9})")
_PARTS = {
    "Decision": "decision(?! drivers)|entscheidung|outcome",
    "Context": "context|kontext|problem",
    "Consequences": "consequences|konsequenzen|folgen",
}


@dataclass(frozen=True)
class DecisionRecord:
    document: Document
    source: PurePosixPath  # redacted

    @cached_property
    def caveat(self) -> str:
        """The word of its status that says why it does not hold, if any."""
        status = self.document.status
        found = _ENDED.search(status) or (not _ACCEPTED.search(status) and _NOT_YET.search(status))
        return found[0].lower() if found else ""

    @property
    def title(self) -> str:
        remarks = ", ".join(filter(None, [self._owner, self.caveat]))
        return f"{self.document.title} ({remarks})" if remarks else self.document.title

    @cached_property
    def parts(self) -> dict[str, str]:
        """The usual sections by their titles, or else the whole text under no title."""
        found = {
            title: clip(self.document.section(pattern), 1500) for title, pattern in _PARTS.items()
        }
        return found if found["Decision"] else {"": clip(self.document.below_title, 4500)}

    @property
    def gist(self) -> str:
        said = shorten(plain(self.parts.get("Decision", "")), 160)
        return f"“{self.document.title}”" + (f", which no longer holds: {said}" if said else ".")

    @property
    def name(self) -> str:
        """Whole words of its path alone, so that a record added elsewhere does not rename it."""
        name = slug(f"{self._owner} {self.source.stem}").encode()
        if len(name) > _LONGEST_NAME_BYTES:
            name = name[: _LONGEST_NAME_BYTES + 1].rsplit(b"-", 1)[0]
        return name.decode(errors="ignore") or "record"

    def replaces(self, other: "DecisionRecord") -> bool:
        if other is self or not other.caveat or other.source.parent != self.source.parent:
            return False
        successor = _SUCCESSOR.search(other.document.status)
        number = re.search(r"\d{1,9}", self.source.stem)
        return bool(successor and number and int(successor[1]) == int(number[0]))

    @property
    def _owner(self) -> str:
        """The part of a monorepo that it belongs to."""
        return "/".join(
            part for part in self.source.parent.parts if not _USUAL_FOLDER.fullmatch(part)
        )


def page_paths(records: list[DecisionRecord], taken: list[str]) -> list[str]:
    """One for each record. None is another's, or has one of the `taken` names."""
    uses = Counter([*taken, *(record.name for record in records)])

    def path_of(record: DecisionRecord) -> str:
        suffix = f"-{tag(record.document.path)[:6]}" if uses[record.name] > 1 else ""
        # Only a decision in force may outrank other pages.
        return f"{'notes' if record.caveat else 'decisions'}/{record.name}{suffix}.md"

    return list(map(path_of, records))
