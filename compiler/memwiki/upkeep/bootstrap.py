"""First pages for a project that has a past, drawn from its repository without a model."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from memwiki.core.errors import MemwikiError
from memwiki.text.cutting import shorten
from memwiki.upkeep import documents, git_log
from memwiki.upkeep.decision_records import DecisionRecord, page_paths
from memwiki.upkeep.documents import Document
from memwiki.wiki import layout, paths
from memwiki.wiki.generated import write_generated
from memwiki.wiki.pages import read_page
from memwiki.wiki.render import render
from memwiki_hooks.git import git
from memwiki_hooks.place import MARKER
from memwiki_hooks.sanitize import Sanitizer
from memwiki_hooks.text import clip

SOURCE = "bootstrap"
_MOST_RECORDS = 200
_MOST_LISTED = 25
_MOST_RULES = 60
_NOTES = ["overview", "history", "hot-spots", "earlier-decisions", "conventions"]
_REASONS = "(?:design |key )?decisions|rationale"


class Seed(NamedTuple):
    path: str  # within the project
    title: str
    content: str


def seeds_from(folder: Path, name: str, sanitize: Sanitizer) -> list[Seed]:
    """The first pages of the project in which `folder` lies."""
    place = sanitize.place(str(folder))
    marked = (str(parent) for parent in (folder, *folder.parents) if (parent / MARKER).exists())
    root = next(marked) if place["subproject"] else place["root"]
    if sanitize.excludes(root):
        raise MemwikiError(f"{root} is excluded from memwiki. Change its .memwiki.toml first.")
    survey = _Survey(root, name, sanitize)
    if place["commit"] and not (survey.history or place["subproject"]):
        raise MemwikiError(
            f"git cannot read the history of {root}. Run `git log` there to see why."
        )
    if not (survey.history or survey.readme or survey.docs):
        raise MemwikiError(
            f"{root} has no commits, README or docs. Run this in a project's folder."
        )
    return [*survey.notes(), *survey.decision_records()]


def outdated_twins(wiki: Path, scopes: list[str], seeds: list[Seed]) -> list[str]:
    """A decision record whose status has changed has moved between decisions/ and notes/."""
    other = {"decisions": "notes", "notes": "decisions"}
    parts = (seed.path.partition("/") for seed in seeds)
    twins = {f"{other[folder]}/{name}" for folder, _, name in parts if folder in other}
    twins -= {seed.path for seed in seeds}
    return [
        path
        for path in sorted(f"{scope}/{twin}" for scope in scopes for twin in twins)
        if (wiki / path).exists() and read_page(wiki / path).text("source") == SOURCE
    ]


def write_seed(wiki: Path, scopes: list[str], seed: Seed) -> str:
    """The path written. Empty if the page is up to date, or is someone else's."""
    path = paths.among(wiki, [f"{scope}/{seed.path}" for scope in scopes])
    if (wiki / path).exists() and not read_page(wiki / path).is_generated:
        return ""
    values = {"title": seed.title, "source": SOURCE}
    return path if write_generated(wiki / path, values, seed.content, SOURCE) else ""


class _Survey:
    def __init__(self, root: str, name: str, sanitize: Sanitizer) -> None:
        self._root, self._name, self._sanitize, self._redact = root, name, sanitize, sanitize.redact
        listed = git(
            root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", seconds=60
        )
        self._files = (
            [path for path, _ in layout.walk(Path(root))] if listed is None else listed.split("\0")
        )
        self.history = git_log.commits(root)
        self.readme = self._read(documents.README, 1)
        self._records = self._read(documents.DECISION_RECORD, _MOST_RECORDS)
        self._instructions = self._read(documents.INSTRUCTIONS, 8)
        special = {document.path for document in self.readme + self._records + self._instructions}
        self.docs = [
            document
            for document in self._read(documents.DOCUMENT, 40)
            if document.path not in special
        ]

    def notes(self) -> Iterator[Seed]:
        history, redact = self.history, self._redact
        changed = git_log.hot_spots(self._root) if history else Counter()
        present = set(self._files)
        busiest = changed.most_common(200)
        hot = [(path, count) for path, count in busiest if path in present and self._allows(path)]
        chosen = git_log.decisions(history, _MOST_LISTED, redact)
        undone = git_log.reverts(history, _MOST_LISTED, redact)
        sections = ((document, document.section(_REASONS)) for document in self.readme + self.docs)
        written = [(document, clip(text, 1200)) for document, text in sections if text]
        notes = []
        if history:
            notes.append(self._note("history", periods=git_log.periods(history, redact)))
        if hot:
            recent = min(len(history), git_log.RECENT_COMMITS)
            notes.append(self._note("hot-spots", files=hot[:_MOST_LISTED], commits=recent))
        if chosen or undone or written:
            notes.append(
                self._note("earlier-decisions", chosen=chosen, undone=undone, written=written)
            )
        if rules := {
            document.path: said
            for document in self._instructions
            if (said := document.rules(_MOST_RULES))
        }:
            notes.append(self._note("conventions", rules=rules))
        about = self.readme[0].opening(500) if self.readme else ""
        yield self._seed("status.md", "status", about=shorten(about, 300), latest=history[:5])
        yield self._note(
            "overview",
            about=about,
            history=history,
            folders=self._tally(lambda path: f"{path.parts[0]}/" if path.parts[1:] else ""),
            endings=self._tally(lambda path: path.suffix),
            docs=self.docs[:_MOST_LISTED],
            notes=notes,
        )
        yield from notes

    def decision_records(self) -> Iterator[Seed]:
        records = [
            DecisionRecord(document, PurePosixPath(self._redact(document.path)))
            for document in self._records
        ]
        placed = list(zip(records, page_paths(records, _NOTES), strict=True))
        for record, path in placed:
            replaced = [(old, old_path) for old, old_path in placed if record.replaces(old)]
            seed = self._seed(path, "record", record=record, own_path=path, replaced=replaced)
            yield seed._replace(title=record.title)

    def _note(self, name: str, **values: object) -> Seed:
        return self._seed(f"notes/{name}.md", name, **values)

    def _seed(self, path: str, template: str, **values: object) -> Seed:
        content = render(f"bootstrap/{template}", name=self._name, redact=self._redact, **values)
        return Seed(path, content.partition("\n")[0].removeprefix("# "), content)

    def _tally(self, key: Callable[[PurePosixPath], str]) -> list[tuple[str, int]]:
        counts = Counter(key(PurePosixPath(path)) for path in self._files)
        return [
            (name, count) for name, count in counts.most_common(12) if name and self._allows(name)
        ]

    def _read(self, pattern: re.Pattern[str], most: int) -> list[Document]:
        allowed = filter(self._allows, documents.paths_matching(pattern, self._files))
        read = (documents.read_document(self._root, path, self._redact) for path in allowed)
        return list(filter(None, islice(read, most)))

    def _allows(self, path: str) -> bool:
        return not self._sanitize.excludes(f"{self._root}/{path}")
