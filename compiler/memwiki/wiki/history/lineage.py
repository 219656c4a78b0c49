"""The files in the wiki's history, each followed through its exact renames."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from memwiki.core.home import Home
from memwiki.wiki import history

EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"


@dataclass(eq=False)
class Lineage:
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
    """Commits first, so that the latest renames count."""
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
        path = next(fields)
        lineage = present.pop(path, None)
        if lineage and (status == "D" or (status[0] == "R" and blob == EMPTY_BLOB)):
            lineage.is_deleted, lineage = True, None
        if status != "D":
            path = next(fields) if status[0] == "R" else path
            if lineage is None:
                found.append(lineage := Lineage())
            lineage.versions.append((path, blob))
            present[path] = lineage
    return found


def contents(home: Home, blobs: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    wanted = sorted(set(blobs))
    for start in range(0, len(wanted), 200):
        names = "".join(f"{blob}\n" for blob in wanted[start : start + 200])
        output, at = history.git(home, "cat-file", "--batch", stdin=names.encode()), 0
        while at < len(output):
            blob, *facts = output[at : (at := output.index(b"\n", at) + 1)].decode().split()
            if facts != ["missing"]:
                yield blob, output[at : at + int(facts[1])]
                at += int(facts[1]) + 1
