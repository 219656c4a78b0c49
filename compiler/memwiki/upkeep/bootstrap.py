"""First pages for a project that has a past, drawn from its repository without a model."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from memwiki.core.errors import MemwikiError
from memwiki.digest.prose import shorten
from memwiki.upkeep import documents, git_log
from memwiki.upkeep.documents import Document, read_documents
from memwiki.wiki import layout
from memwiki.wiki.generated import write_generated
from memwiki.wiki.pages import read_page
from memwiki.wiki.render import render
from memwiki.wiki.terms import slug
from memwiki_hooks.git import git
from memwiki_hooks.place import MARKER
from memwiki_hooks.sanitize import Sanitizer
from memwiki_hooks.text import clip

SOURCE = "bootstrap"
_MOST_RECORDS = 200
_MOST_LISTED = 25
_NO_LONGER_HOLDS = re.compile(
    r"(?i)supersed|deprecat|reject|withdrawn|abandon|proposed|draft|abgelehnt|ersetzt|verworfen|veraltet|entwurf"
)
_REASONS = "(?:design |key )?decisions|rationale"
_PARTS_OF_A_RECORD = {
    "Decision": "decision(?! drivers)|entscheidung|outcome",
    "Context": "context|kontext|problem",
    "Consequences": "consequences|konsequenzen|folgen",
}


class Seed(NamedTuple):
    path: str  # within the project
    title: str
    content: str


def seeds(folder: Path, name: str, sanitize: Sanitizer) -> list[Seed]:
    """`folder` lies anywhere in the project."""
    place = sanitize.place(str(folder))
    marked = (str(it) for it in (folder, *folder.parents) if (it / MARKER).exists())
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


def outdated_twins(project_folder: Path, seeds: list[Seed]) -> list[str]:
    """A decision record whose status has changed has moved between decisions/ and notes/."""
    other = {"decisions": "notes", "notes": "decisions"}
    parts = (seed.path.partition("/") for seed in seeds)
    twins = {f"{other[folder]}/{name}" for folder, _, name in parts if folder in other}
    return [
        path
        for path in sorted(twins - {seed.path for seed in seeds})
        if (project_folder / path).exists()
        and read_page(project_folder / path).text("source") == SOURCE
    ]


def plant(project_folder: Path, seed: Seed) -> bool:
    """False if the page is up to date, or is someone else's."""
    path = project_folder / seed.path
    if path.exists() and not read_page(path).is_generated:
        return False
    return write_generated(path, {"title": seed.title, "source": SOURCE}, seed.content, SOURCE)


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
        special = {it.path for it in self.readme + self._records + self._instructions}
        self.docs = [it for it in self._read(documents.DOCUMENT, 40) if it.path not in special]

    def notes(self) -> Iterator[Seed]:
        history, redact = self.history, self._redact
        changed = git_log.hot_spots(self._root) if history else Counter()
        present = set(self._files)
        hot = [it for it in changed.most_common(200) if it[0] in present and self._allows(it[0])]
        chosen = git_log.decisions(history, _MOST_LISTED, redact)
        undone = git_log.reverts(history, _MOST_LISTED, redact)
        sections = ((it, it.section(_REASONS)) for it in self.readme + self.docs)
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
        if rules := {it.path: it.rules[:_MOST_LISTED] for it in self._instructions if it.rules}:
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
        stems = Counter(PurePosixPath(record.path).stem for record in self._records)
        for record in self._records:
            path = PurePosixPath(self._redact(record.path))
            name = slug(path.stem if stems[path.stem] == 1 else str(path.with_suffix("")))[-45:]
            parts = {
                title: clip(record.section(it), 1500) for title, it in _PARTS_OF_A_RECORD.items()
            }
            # Only a decision in force may outrank other pages.
            folder = "notes" if _NO_LONGER_HOLDS.search(record.status) else "decisions"
            yield self._seed(f"{folder}/{name.strip('-')}.md", "record", record=record, parts=parts)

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
        allowed = [path for path in self._files if pattern.fullmatch(path)][:2000]
        return read_documents(
            self._root, list(filter(self._allows, allowed)), pattern, most, self._redact
        )

    def _allows(self, path: str) -> bool:
        return not self._sanitize.excludes(f"{self._root}/{path}")
