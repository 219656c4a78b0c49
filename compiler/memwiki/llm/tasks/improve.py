"""From a model's suggestion to a proposal, and from a proposal to a page. Hold the ingest lock."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from memwiki.core.errors import MemwikiError
from memwiki.knowledge import proposals
from memwiki.knowledge.proposals import PENDING, Change, Proposal
from memwiki.text.cutting import shorten
from memwiki.text.markup import as_body, as_text
from memwiki.text.terms import STOP_WORDS, slug, terms
from memwiki.wiki import editing, history, layout, links, paths
from memwiki.wiki.author import Author
from memwiki.wiki.catalog import Catalog
from memwiki.wiki.editing import NO_VERSION, Edit
from memwiki.wiki.kinds import CURATED, KNOWLEDGE
from memwiki.wiki.pages import Page, read_page
from memwiki_hooks.text import one_line

if TYPE_CHECKING:
    from memwiki.llm.tasks.grounding import Ground
    from memwiki.llm.tasks.summarise import Suggestion

AUTOMATIC = "auto-improvement"
DECLINED = ("rejected", "reverted")
_LONGEST_TEXT = 2000
_SAME_WORDS = 0.6
_SOURCE_LINK = re.compile(r"\(\[source\]\([^)]*\)\)")


class DiscardedError(Exception):
    """Its message says why, and quotes nothing of the suggestion."""


@dataclass(frozen=True)
class Origin:
    """The session that suggestions are drawn from, as the model was shown it."""

    page: str
    ground: "Ground"
    seen: dict[str, str]  # the versions of the pages that came with it
    model: str


@dataclass(frozen=True)
class Improver:
    catalog: Catalog
    scopes: list[str]
    machine: str

    def take(self, suggestion: "Suggestion", origin: Origin) -> Proposal:
        ground, seen = origin.ground, origin.seen
        path = self._target(suggestion.path)
        page, title = self._read(path), shorten(one_line(suggestion.title), 80)
        text, old = as_body(suggestion.text), suggestion.replaces
        if not (title and 0 < len(text) <= _LONGEST_TEXT):
            raise DiscardedError("its title or text is empty, or its text too long")
        if not ground.quotes(suggestion.evidence):
            raise DiscardedError("its evidence is not in the session")
        if not ground.has_names_of(f"{title}\n{text}"):
            raise DiscardedError("it names what the session does not")
        if old and not (page and path in seen and page.body.count(old) == 1):
            raise DiscardedError("the passage that it replaces is not on the page, or is twice")
        if page and not old and _words(text) <= _words(page.body):
            raise DiscardedError("the page already says it")
        source = f"([source]({links.relative(path, origin.page)}))"
        new = f"{text}\n\n{source}" if "\n" in text else f"{text} {source}"
        new = new if page else f"# {as_text(title)}\n\n{new}"
        change = Change(title, old, new, suggestion.evidence[:500], origin.page, origin.model)
        if earlier := self._like(path, change):
            return earlier
        version = seen.get(path) or (page.version if page else NO_VERSION)
        return proposals.propose(self.catalog, path, version, change, self.machine)

    def needs_approval(self, proposal: Proposal) -> bool:
        """Pins and rules are given to every session, so no model changes them by itself."""
        page = self._read(proposal.page)
        return layout.kind_of(proposal.page) == "rule" or bool(page and page.flag("pinned"))

    def apply(self, proposal: Proposal, by: str) -> bool:
        """False if the page has changed since, which ends the proposal."""
        _require(proposal, PENDING)
        change, page = proposal.change(self.catalog), self._read(self._confined(proposal))
        version = page.version if page else NO_VERSION
        if version == proposal.record.version:
            version = self._write(proposal.page, change.applied_to(page.body if page else ""))
        elif not (page and change.new in page.body):  # else a killed process got this far
            proposals.conclude(self.catalog, proposal, "outdated", by, self.machine)
            return False
        proposals.conclude(self.catalog, proposal, "applied", by, self.machine, version)
        return True

    def reject(self, proposal: Proposal, by: str) -> None:
        _require(proposal, PENDING)
        proposals.conclude(self.catalog, proposal, "rejected", by, self.machine)

    def revert(self, proposal: Proposal, by: str) -> None:
        """Later changes to other parts of the page stay."""
        _require(proposal, "applied")
        if (body := self._reverted_body(proposal)) is not None:
            self._write(proposal.page, body)
        proposals.conclude(self.catalog, proposal, "reverted", by, self.machine)

    def can_revert(self, proposal: Proposal) -> bool:
        with suppress(MemwikiError, OSError):
            self._reverted_body(proposal)
            return True
        return False

    def _reverted_body(self, proposal: Proposal) -> str | None:
        """None if the page is gone."""
        if not (page := self._read(self._confined(proposal))):
            return None
        if (body := proposal.change(self.catalog).taken_from(page.body)) is None:
            name = layout.split(proposal.page)[1]
            raise MemwikiError(
                f"The text of {proposal.id} has been edited since. Change {name} by hand, or "
                f"use `memwiki restore-page --path {name}`."
            )
        return body

    def _target(self, written: str) -> str:
        wiki = self.catalog.home.wiki
        try:
            path = paths.for_writing(wiki, self.scopes, written)
            scope, inner = layout.split(path)
            is_new = not (wiki / path).exists()
            if scope in self.scopes and layout.kind_of(path) in (CURATED if is_new else KNOWLEDGE):
                name = slug(PurePosixPath(inner).stem)[:45].strip("-")
                tidy = f"{inner.partition('/')[0]}/{name}.md"
                path = paths.for_writing(wiki, self.scopes, tidy) if is_new else path
                self._read(path)
                return path
        except (MemwikiError, OSError):
            pass
        raise DiscardedError("its path is no decision, gotcha, procedure or rule of the project")

    def _confined(self, proposal: Proposal) -> str:
        """A record may have come from the bucket, so its path is checked once more."""
        scope, inner = layout.split(proposal.page)
        path = paths.for_writing(self.catalog.home.wiki, [scope], inner)
        if path != proposal.page or layout.kind_of(path) not in KNOWLEDGE:
            raise MemwikiError(f"{proposal.id} is about no page that it may change. Reject it.")
        return path

    def _like(self, path: str, change: Change) -> Proposal | None:
        """The same proposal if it is still pending. One that was declined does not come back."""
        for earlier in proposals.trail(self.catalog, self.scopes):
            if earlier.state in (PENDING, *DECLINED):
                ours, theirs = _words(change.new), _words(earlier.change(self.catalog).new)
                is_same = len(ours & theirs) >= _SAME_WORDS * max(len(ours), len(theirs))
                is_same |= earlier.page == path and not self._read(path)
                if is_same and earlier.state in DECLINED:
                    raise DiscardedError(f"it repeats {earlier.id}, which was {earlier.state}")
                if is_same:
                    return earlier
        return None

    def _read(self, path: str) -> Page | None:
        file = self.catalog.home.wiki / path
        return read_page(file) if file.exists() else None

    def _write(self, path: str, body: str) -> str:
        """An empty body deletes the page. Returns its new version."""
        home, version = self.catalog.home, NO_VERSION
        history.keep_version(home, path)
        if body:
            author = Author(AUTOMATIC, "", self.machine)
            version = editing.edit_page(home.wiki, path, Edit(body), author, time.time()).version
        else:
            editing.delete_page(home.wiki, path)
        self.catalog.update([path])
        return version


def _require(proposal: Proposal, state: str) -> None:
    if proposal.state != state:
        raise MemwikiError(
            f"Proposal {proposal.id} is {proposal.state}, not {state}. "
            "See `memwiki pending list --all`."
        )


def _words(text: str) -> set[str]:
    return set(terms(_SOURCE_LINK.sub("", text))) - STOP_WORDS
