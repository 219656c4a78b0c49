"""Applying, rejecting and reverting proposals."""

import time
from contextlib import suppress
from dataclasses import dataclass

from memwiki.core.errors import MemwikiError
from memwiki.knowledge import proposals
from memwiki.knowledge.proposals import PENDING, Proposal
from memwiki.wiki import editing, history, layout, paths
from memwiki.wiki.author import Author
from memwiki.wiki.catalog import Catalog
from memwiki.wiki.editing import NO_VERSION, Edit
from memwiki.wiki.kinds import KNOWLEDGE
from memwiki.wiki.pages import Page, read_page

AUTOMATIC = "auto-improvement"


@dataclass(frozen=True)
class Reviewer:
    """To apply, reject or revert, the caller must hold the ingest lock."""

    catalog: Catalog
    machine: str

    def needs_approval(self, proposal: Proposal) -> bool:
        """Pins and rules are given to every session, so no model changes them by itself."""
        page = page_at(self.catalog, proposal.page)
        return layout.kind_of(proposal.page) == "rule" or bool(page and page.flag("pinned"))

    def apply(self, proposal: Proposal, by: str) -> bool:
        """Change the page. If it has changed since, mark the proposal outdated and return False."""
        _require_state(proposal, PENDING)
        change, page = (
            proposal.change(self.catalog),
            page_at(self.catalog, self._checked_path(proposal)),
        )
        version = page.version if page else NO_VERSION
        if version == proposal.record.version:
            version = self._write(proposal.page, change.applied_to(page.body if page else ""))
        elif not (page and change.new in page.body):  # else a killed process got this far
            proposals.conclude(self.catalog, proposal, "outdated", by, self.machine)
            return False
        proposals.conclude(self.catalog, proposal, "applied", by, self.machine, version)
        return True

    def reject(self, proposal: Proposal, by: str) -> None:
        _require_state(proposal, PENDING)
        proposals.conclude(self.catalog, proposal, "rejected", by, self.machine)

    def revert(self, proposal: Proposal, by: str) -> None:
        """Take the proposal's text out again. Later changes to other parts of the page stay."""
        _require_state(proposal, "applied")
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
        if not (page := page_at(self.catalog, self._checked_path(proposal))):
            return None
        if (body := proposal.change(self.catalog).taken_from(page.body)) is None:
            name = layout.split(proposal.page)[1]
            raise MemwikiError(
                f"The text of {proposal.id} has been edited since. Change {name} by hand, or "
                f"use `memwiki restore-page --path {name}`."
            )
        return body

    def _checked_path(self, proposal: Proposal) -> str:
        """A record may have come from the bucket, so its path is checked once more."""
        scope, inner = layout.split(proposal.page)
        path = paths.for_writing(self.catalog.home.wiki, [scope], inner)
        if path != proposal.page or layout.kind_of(path) not in KNOWLEDGE:
            raise MemwikiError(f"{proposal.id} is about no page that it may change. Reject it.")
        return path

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


def _require_state(proposal: Proposal, state: str) -> None:
    if proposal.state != state:
        raise MemwikiError(
            f"Proposal {proposal.id} is {proposal.state}, not {state}. "
            "See `memwiki pending list --all`."
        )


def page_at(catalog: Catalog, path: str) -> Page | None:
    file = catalog.home.wiki / path
    return read_page(file) if file.exists() else None
