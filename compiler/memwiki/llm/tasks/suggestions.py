"""Checking a model's suggestion for the wiki, and turning it into a proposal."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from memwiki.core.errors import MemwikiError
from memwiki.knowledge import proposals
from memwiki.knowledge.proposals import DECLINED, PENDING, Change, Proposal
from memwiki.knowledge.review import page_at
from memwiki.llm.tasks.grounding import Ground
from memwiki.llm.tasks.summarise import Suggestion
from memwiki.text.cutting import shorten
from memwiki.text.markup import as_body, as_text
from memwiki.text.terms import STOP_WORDS, slug, terms
from memwiki.wiki import layout, links, paths
from memwiki.wiki.catalog import Catalog
from memwiki.wiki.editing import NO_VERSION
from memwiki.wiki.kinds import CURATED, KNOWLEDGE
from memwiki_hooks.text import one_line

_LONGEST_TEXT = 2000
_SAME_WORDS = 0.6
_SOURCE_LINK = re.compile(r"\(\[source\]\([^)]*\)\)")


class DiscardedError(Exception):
    """Its message says why, and quotes nothing of the suggestion."""


@dataclass(frozen=True)
class Origin:
    """The session that suggestions are drawn from, as the model was shown it."""

    page: str
    scopes: list[str]
    ground: Ground
    seen: dict[str, str]  # the versions of the pages that came with it
    model: str
    machine: str


def propose(catalog: Catalog, suggestion: Suggestion, origin: Origin) -> Proposal:
    """Record a proposal, or raise `DiscardedError`. The caller must hold the ingest lock."""
    ground, seen = origin.ground, origin.seen
    path = _target(catalog, origin.scopes, suggestion.path)
    page, title = page_at(catalog, path), shorten(one_line(suggestion.title), 80)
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
    if earlier := _pending_duplicate(catalog, origin.scopes, path, change):
        return earlier
    version = seen.get(path) or (page.version if page else NO_VERSION)
    return proposals.propose(catalog, path, version, change, origin.machine)


def _target(catalog: Catalog, scopes: list[str], written: str) -> str:
    wiki = catalog.home.wiki
    try:
        path = paths.for_writing(wiki, scopes, written)
        scope, inner = layout.split(path)
        is_new = not (wiki / path).exists()
        if scope in scopes and layout.kind_of(path) in (CURATED if is_new else KNOWLEDGE):
            name = slug(PurePosixPath(inner).stem)[:45].strip("-")
            tidy = f"{inner.partition('/')[0]}/{name}.md"
            path = paths.for_writing(wiki, scopes, tidy) if is_new else path
            page_at(catalog, path)  # raises if the page cannot be read
            return path
    except (MemwikiError, OSError):
        pass
    raise DiscardedError("its path is no decision, gotcha, procedure or rule of the project")


def _pending_duplicate(
    catalog: Catalog, scopes: list[str], path: str, change: Change
) -> Proposal | None:
    """The same proposal if it is still pending. One that was declined does not come back."""
    for earlier in proposals.trail(catalog, scopes):
        if earlier.state in (PENDING, *DECLINED):
            ours, theirs = _words(change.new), _words(earlier.change(catalog).new)
            is_same = len(ours & theirs) >= _SAME_WORDS * max(len(ours), len(theirs))
            is_same |= earlier.page == path and not page_at(catalog, path)
            if is_same and earlier.state in DECLINED:
                raise DiscardedError(f"it repeats {earlier.id}, which was {earlier.state}")
            if is_same:
                return earlier
    return None


def _words(text: str) -> set[str]:
    return set(terms(_SOURCE_LINK.sub("", text))) - STOP_WORDS
