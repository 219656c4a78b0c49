"""From one ledger to its session page and its handoff."""

from contextlib import suppress
from typing import TYPE_CHECKING

from memwiki.core.errors import MemwikiError
from memwiki.core.times import day, iso
from memwiki.digest.session import Digest, digest
from memwiki.handoffs.offers import list_handoffs
from memwiki.handoffs.succession import predecessor
from memwiki.ledger.store import Ledger
from memwiki.wiki import layout, links
from memwiki.wiki.catalog import Catalog
from memwiki.wiki.generated import write_generated
from memwiki.wiki.handoff_page import handoff_content
from memwiki.wiki.pages import Value
from memwiki.wiki.projects import Project, Projects
from memwiki.wiki.seen import seen_value
from memwiki.wiki.session_page import session_content
from memwiki_hooks.briefing.choice import worktree_tag

if TYPE_CHECKING:
    from memwiki.wiki.summaries import Summary


def write_session(
    catalog: Catalog, projects: Projects, project: Project, ledger: Ledger
) -> list[str]:
    """Return the wiki paths that may have changed."""
    header = ledger.header
    summary = digest(ledger.observations, header.root)
    if summary is None:
        return []
    page = layout.session_page(project.scope, day(header.started), ledger.key)
    handoff = layout.handoff_page(project.scope, day(header.started), ledger.key)
    polish = _model_summary(catalog, page, iso(summary.updated))
    summary = polish.laid_over(summary) if polish else summary
    shared: dict[str, Value | None] = {
        "title": summary.title,
        "agent": header.agent,
        "machine": header.machine,
        "branch": summary.branch,
        "commit": summary.commit[:12],
        "updated": iso(summary.updated),
        "ended": summary.ended,
        "minor": summary.minor,
        "summarised_by": polish.model if polish else None,
        "continues": _continues(catalog, projects.scopes(project), summary, handoff),
    }
    written = projects.create(project)

    values = {
        **shared,
        "worktree": worktree_tag(header.root),
        "asked": iso(summary.asked),
        "seen": seen_value((it.path, it.checksum) for it in summary.files),
    }
    content = handoff_content(summary, header, values, links.relative(handoff, page))
    write_generated(catalog.home.wiki / handoff, values, content, header.id)

    content, outcome = (
        session_content(summary, header, links.relative(page, handoff)),
        summary.outcome,
    )
    values = {
        **shared,
        "session": header.session,
        "started": iso(header.started),
        "summary": outcome,
    }
    content = polish.added_to(content, page, catalog) if polish else content
    write_generated(catalog.home.wiki / page, values, content, header.id)
    return [*written, handoff, page]


def _model_summary(catalog: Catalog, page: str, state: str) -> "Summary | None":
    """A session that has gone on has none, and so gets its rule-based pages back."""
    if not any(record.event == "summarised" for record in catalog.records(page)):
        return None
    from memwiki.wiki.summaries import Summary

    return Summary.load(catalog, page, state)


def _continues(catalog: Catalog, scopes: list[str], summary: Digest, handoff: str) -> str:
    known = catalog.get(handoff)
    if known and known.continues:
        return known.continues
    with suppress(OSError, MemwikiError):  # its predecessor's trouble is not this session's
        if summary.received and not summary.minor:
            return predecessor(summary, list_handoffs(catalog, scopes, fetched=True))
    return ""
