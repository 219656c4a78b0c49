"""Contradictions between pages. Search picks the pairs, and each pair of texts is paid for once."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from memwiki.actions.workspace import Workspace
from memwiki.core.files import write_record
from memwiki.llm.providers.anthropic import Request, ask
from memwiki.llm.tasks import contradictions
from memwiki.llm.tasks.contradictions import Comparison
from memwiki.search.index import SearchIndex
from memwiki.search.searcher import Filters, search
from memwiki.wiki import layout
from memwiki.wiki.catalog import Only
from memwiki.wiki.entry import Entry
from memwiki.wiki.kinds import KNOWLEDGE
from memwiki.wiki.pages import read_page
from memwiki.wiki.records import read_fields

_KINDS = (*KNOWLEDGE, "status")
_NEIGHBOURS = 3


@dataclass
class Pair:
    workspace: Workspace
    first: Entry
    second: Entry

    @cached_property
    def verdict(self) -> Comparison | None:
        """None until these two texts have been compared."""
        with suppress(ValidationError):
            return Comparison.model_validate(read_fields(self._file))
        return None

    @cached_property
    def request(self) -> Request[Comparison]:
        wiki, redact = self.workspace.home.wiki, self.workspace.sanitize.redact
        texts = (read_page(wiki / entry.path).prose for entry in (self.first, self.second))
        return contradictions.request_for(
            *(redact(it, contradictions.LONGEST_PAGE) for it in texts)
        )

    def compare(self) -> None:
        """Hold the LLM lock."""
        space = self.workspace
        reply = ask(space.home, space.config.llm, self.request, space.sanitize.redact)
        self.verdict = contradictions.drop_unquoted(reply, self.request)
        write_record(self._file, self.verdict.model_dump())
        if not all((space.home.wiki / it.path).exists() for it in (self.first, self.second)):
            self._file.unlink(missing_ok=True)  # purged meanwhile

    @property
    def _file(self) -> Path:
        compared = f"{self.workspace.config.llm.model} {self.first.version} {self.second.version}"
        name = hashlib.sha256(compared.encode()).hexdigest()[:24]
        return self.workspace.home.cache / "lint" / f"{name}.json"


def candidate_pairs(workspace: Workspace) -> list[Pair]:
    """Each of the project's pages with its nearest neighbours, the nearest of all pages first."""
    ranks: dict[tuple[Entry, Entry], int] = {}
    for rank, one, other in _neighbours(workspace):
        pair = (one, other) if one.path < other.path else (other, one)
        ranks[pair] = min(rank, ranks.get(pair, rank))
    return [Pair(workspace, *pair) for pair in sorted(ranks, key=lambda pair: (ranks[pair], pair))]


def _neighbours(workspace: Workspace) -> Iterator[tuple[int, Entry, Entry]]:
    catalog, scopes = workspace.catalog, workspace.scopes
    filters = Filters([*scopes, layout.GLOBAL], _KINDS)
    with SearchIndex.open(catalog) as index:
        for entry in catalog.pages(scopes, _KINDS, Only.READABLE):
            results = search(index, f"{entry.title} {entry.summary}", filters, _NEIGHBOURS + 1)
            others = [it.entry for it in results if it.entry.version != entry.version]
            yield from ((rank, entry, other) for rank, other in enumerate(others[:_NEIGHBOURS]))
