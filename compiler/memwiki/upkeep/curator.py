"""What makes a wiki harder to trust over time, and the repairs that cannot do harm."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from memwiki.core.times import day
from memwiki.text.terms import slug
from memwiki.wiki import layout, links, usage
from memwiki.wiki.catalog import Catalog
from memwiki.wiki.entry import Entry
from memwiki.wiki.kinds import KNOWLEDGE
from memwiki.wiki.pages import read_page
from memwiki_hooks.files import names_in
from memwiki_hooks.git import git

COLD_SECONDS = 180 * 86400
LONGEST_STATUS = 1500
_OTHER_ENDINGS = (".markdown", ".mdown", ".mkd", ".mkdn", ".mdx", ".md.txt")
_FILE_NAME = re.compile(r"(?<![\w./:-])(?:[\w.-]+/)*[\w-]+(?:\.\w{1,8})+(?![\w/])")


@dataclass(frozen=True)
class Finding:
    kind: str
    path: str
    message: str
    # A repair points a link elsewhere, or deletes the page if it still has this version.
    replace: tuple[str, str] | None = None
    delete: str = ""

    @property
    def is_repairable(self) -> bool:
        return bool(self.replace or self.delete)


def examine(catalog: Catalog, scopes: list[str], root: str, now: float) -> list[Finding]:
    """`root` is the project's checkout on this machine, or empty."""
    entries = catalog.pages(scopes)
    readable = [entry for entry in entries if not (entry.is_derived or entry.problem)]
    knowledge = [entry for entry in readable if entry.kind in KNOWLEDGE]
    files = catalog.present_files()
    attachments = {slug(posixpath.basename(path)) for path in files if not layout.is_page(path)}
    return [
        *(Finding("unreadable", entry.path, entry.problem) for entry in entries if entry.problem),
        *(finding for scope in scopes for finding in _skipped(catalog.home.wiki, scope)),
        *_flagged(catalog, readable),
        *(
            finding
            for entry in readable
            for finding in _dangling_links(catalog, entry, attachments)
        ),
        *_duplicates(catalog, knowledge),
        *(
            Finding(
                "long-status",
                entry.path,
                f"has {entry.size:,} characters; keep it under {LONGEST_STATUS:,}",
            )
            for entry in readable
            if entry.kind == "status" and entry.size > LONGEST_STATUS
        ),
        *_missing_files(catalog, [entry for entry in knowledge if entry.scope != "global"], root),
        *_cold(catalog, knowledge, now),
    ]


def _skipped(wiki: Path, folder: str) -> Iterator[Finding]:
    """What looks like a page or a folder of pages, yet is in no index, search or site."""
    for name in sorted(names_in(str(wiki / folder))):
        path, file = f"{folder}/{name}", wiki / folder / name
        if name.startswith(".") or name.endswith("~"):
            continue
        if not layout.belongs(name):
            spelled = os.fsencode(path).decode("utf-8", "backslashreplace")
            yield Finding("skipped", spelled, "has a name that is not UTF-8; rename it")
        elif name.lower().endswith(_OTHER_ENDINGS):
            yield Finding("skipped", path, "does not end in .md; rename it")
        elif file.is_symlink():
            yield Finding("skipped", path, "is a link; put a copy in its place")
        elif file.is_dir():
            yield from _skipped(wiki, path)


def _flagged(catalog: Catalog, entries: list[Entry]) -> Iterator[Finding]:
    for entry in entries:
        if entry.flag:
            notes = [
                record.text for record in catalog.records(entry.path) if record.event == entry.flag
            ]
            yield Finding(
                "flagged", entry.path, f"is flagged {entry.flag}: {notes[-1] or 'no note'}"
            )


def _dangling_links(catalog: Catalog, entry: Entry, attachments: set[str]) -> Iterator[Finding]:
    for link in catalog.links(entry.path):
        if (link.name and link.name in attachments) or catalog.resolve(entry.path, link):
            continue
        name = slug(posixpath.basename(link.path)[:-3]) if link.path else link.name
        moved = catalog.pages([entry.scope], name=name)
        message, repair = f"links to {link.written}, which does not exist", None
        if len(moved) == 1 and not entry.session:
            message += f"; it is now {moved[0].inner_path}"
            new = (
                links.relative(entry.path, moved[0].path) if link.path else moved[0].inner_path[:-3]
            )
            repair = link.written.partition("#")[0], new
        yield Finding("dangling-link", entry.path, message, replace=repair)


def _duplicates(catalog: Catalog, entries: list[Entry]) -> Iterator[Finding]:
    of_title = defaultdict(list)
    for entry in entries:
        of_title[entry.scope, slug(entry.title)].append(entry)
    for twins in (twins for twins in of_title.values() if len(twins) > 1):
        kept, *others = sorted(
            twins, key=lambda twin: (not twin.pinned, not catalog.backlinks(twin), len(twin.path))
        )
        for other in others:
            is_copy = (other.version, other.kind) == (kept.version, kept.kind)
            is_named_so = (
                other.path.startswith(kept.path[:-3])
                and "/" not in other.path[len(kept.path) - 3 :]
            )
            is_spare = is_copy and is_named_so and not (other.pinned or catalog.backlinks(other))
            message = f"has the same {'text' if is_copy else 'title'} as {kept.inner_path}"
            yield Finding(
                "duplicate", other.path, message, delete=other.version if is_spare else ""
            )


def _missing_files(catalog: Catalog, entries: list[Entry], root: str) -> Iterator[Finding]:
    """Only a file that git once had counts as gone: many words look like file names."""
    if not (entries and root):
        return
    deletions = ("log", "-n5000", "--diff-filter=D", "--no-renames", "--name-only", "--format=")
    listings = (
        git(root, *command, "-z", seconds=20) or "" for command in (deletions, ["ls-files"])
    )
    names = {name.strip() for listing in listings for name in listing.split("\0")} - {""}
    present = {name for name in names if Path(root, name).exists()}
    gone = {*names, *map(posixpath.basename, names)} - {*present, *map(posixpath.basename, present)}
    for entry in entries:
        named = set(_FILE_NAME.findall(read_page(catalog.home.wiki / entry.path).prose))
        if lost := sorted(named & gone):
            yield Finding(
                "missing-file", entry.path, f"names files that are gone: {', '.join(lost)}"
            )


def _cold(catalog: Catalog, entries: list[Entry], now: float) -> Iterator[Finding]:
    used = usage.last_used(catalog.home)
    for entry in entries:
        votes = [record.at for record in catalog.records(entry.path)]
        touched = max(entry.updated, used.get(entry.path, 0), *votes)
        is_briefed = entry.pinned or entry.kind == "rule"
        if touched < now - COLD_SECONDS and not is_briefed:
            yield Finding("cold", entry.path, f"has not been changed or read since {day(touched)}")
