"""The files in the wiki's history, each followed through its exact renames."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from memwiki.core.home import Home
from memwiki.wiki import history
from memwiki.wiki.history.git import read_objects

EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
_BLOBS_PER_READ = 200


@dataclass(eq=False)
class Lineage:
    """One file, under all the names that it has had."""

    versions: list[tuple[str, str]] = field(default_factory=list)  # path and blob, oldest first
    is_deleted: bool = False

    @property
    def path(self) -> str:
        return self.versions[-1][0]

    @property
    def paths(self) -> set[str]:
        return {path for path, _ in self.versions}

    @property
    def blobs(self) -> set[str]:
        return {blob for _, blob in self.versions}


def current_lineages(home: Home) -> list[Lineage]:
    """Commit, so that the latest renames count, and list the lineages. Empty without git."""
    if not ((home.wiki / ".git").exists() and shutil.which("git")):
        return []
    history.commit(home)
    return lineages(home)


def lineages(home: Home) -> list[Lineage]:
    options = ("--all", "--reverse", "--raw", "--find-renames=100%", "--no-abbrev", "--format=")
    fields = iter(history.git(home, "log", *options, "-z").decode("utf-8", "replace").split("\0"))
    found: list[Lineage] = []
    present: dict[str, Lineage] = {}
    for change in filter(str.strip, fields):
        blob, status = change.split()[-2:]
        is_rename = status.startswith("R")
        old_path = next(fields)
        path = next(fields) if is_rename else old_path
        lineage = present.pop(old_path, None)
        # All empty files are alike, so git takes any two of them for a rename.
        if lineage and (status == "D" or (is_rename and blob == EMPTY_BLOB)):
            lineage.is_deleted, lineage = True, None
        if status == "D":
            continue
        if lineage is None:
            lineage = Lineage()
            found.append(lineage)
        lineage.versions.append((path, blob))
        present[path] = lineage
    return found


def contents(home: Home, blobs: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    """Each of these blobs that the history has, with its content."""
    wanted = sorted(set(blobs))
    for start in range(0, len(wanted), _BLOBS_PER_READ):
        batch = wanted[start : start + _BLOBS_PER_READ]
        found = read_objects(home, [blob.encode() for blob in batch])
        for blob, content in zip(batch, found, strict=True):
            if content is not None:
                yield blob, content
