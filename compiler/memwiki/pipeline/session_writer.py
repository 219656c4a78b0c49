"""From one ledger to its session page and its handoff."""

import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from memwiki.core.errors import MemwikiError
from memwiki.core.times import day, iso, parse_time
from memwiki.handoffs.offers import list_handoffs
from memwiki.handoffs.page import handoff_content
from memwiki.handoffs.seen import seen_value
from memwiki.handoffs.succession import predecessor
from memwiki.ledger.store import Ledger
from memwiki.sessions.digest import Digest, digest
from memwiki.sessions.page import session_content
from memwiki.wiki import layout, links, renames
from memwiki.wiki.catalog import Catalog
from memwiki.wiki.generated import has_block_from, write_generated
from memwiki.wiki.origin import ORIGIN
from memwiki.wiki.pages import Value, read_page
from memwiki.wiki.projects import Project, Projects
from memwiki_hooks.briefing.choice import worktree_tag
from memwiki_hooks.briefing.store import is_ahead

if TYPE_CHECKING:
    from memwiki.sessions.summaries import Summary

_RECENT_BYTES = 200_000
_TIME = re.compile(rb'"at":(\d+(?:\.\d+)?)')


def write_session(
    catalog: Catalog, projects: Projects, project: Project, ledger: Ledger
) -> list[str]:
    """Return the wiki paths that may have changed."""
    header = ledger.header
    summary = digest(ledger.observations, header.root)
    if summary is None:
        return []
    usual_page = layout.session_page(project.scope, day(header.started), ledger.key)
    usual_handoff = layout.handoff_page(project.scope, day(header.started), ledger.key)
    page = renames.present_path(catalog, usual_page)
    handoff = renames.present_path(catalog, usual_handoff)
    # One that was moved out of `handoffs/` is offered to nobody, so new work gets a new one.
    moved = catalog.get(handoff)
    if moved and moved.kind != "handoff" and iso(moved.updated) != iso(summary.updated):
        handoff = usual_handoff
    if (page, handoff) != (usual_page, usual_handoff):
        renames.follow(catalog)  # the model's summary is among the records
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
        ORIGIN: layout.split(usual_handoff)[1],
        "worktree": worktree_tag(header.root),
        "asked": iso(summary.asked),
        "seen": seen_value((it.path, it.checksum) for it in summary.files),
    }
    content = handoff_content(summary, header, values, links.relative(handoff, page))
    _write(catalog.home.wiki / handoff, values, content, ledger)

    content, outcome = (
        session_content(summary, header, links.relative(page, handoff)),
        summary.outcome,
    )
    values = {
        **shared,
        ORIGIN: layout.split(usual_page)[1],
        "session": header.session,
        "started": iso(header.started),
        "summary": outcome,
    }
    content = polish.added_to(content, page, catalog) if polish else content
    _write(catalog.home.wiki / page, values, content, ledger)
    return [*written, handoff, page]


def _write(file: Path, values: dict[str, Value | None], content: str, ledger: Ledger) -> None:
    """A ledger that was restored or shortened must not replace the turns that it has lost."""
    lost, updated = _lost_time(file, ledger), parse_time(values["updated"])
    if not lost or updated > lost or (is_ahead(lost) and not is_ahead(updated)):
        write_generated(file, values, content, ledger.header.id, keep=bool(lost))


def _lost_time(file: Path, ledger: Ledger) -> float:
    """A page's date, if this ledger wrote it from an observation that it no longer has."""
    if not file.exists():
        return 0.0
    page, header = read_page(file), ledger.header
    updated = parse_time(page.text("updated"))
    if page.text("machine") != header.machine or not has_block_from(page, header.id):
        return 0.0
    # `Ledger.observations` is only a window on a long session. Nearly always the end has it.
    with ledger.path.open("rb") as lines:
        for start in (max(ledger.path.stat().st_size - _RECENT_BYTES, 0), 0):
            lines.seek(start)
            times = (float(at) for at in _TIME.findall(lines.read()))
            if any(abs(at - updated) < 1 and iso(at) == iso(updated) for at in times):
                return 0.0
    return updated


def _model_summary(catalog: Catalog, page: str, state: str) -> "Summary | None":
    """A session that has gone on has none, and so gets its rule-based pages back."""
    if not any(record.event == "summarised" for record in catalog.records(page)):
        return None
    from memwiki.sessions.summaries import Summary

    return Summary.load(catalog, page, state)


def _continues(catalog: Catalog, scopes: list[str], summary: Digest, handoff: str) -> str:
    known = catalog.get(handoff)
    if known and known.continues:
        return known.continues
    with suppress(OSError, MemwikiError):  # its predecessor's trouble is not this session's
        if summary.received and not summary.minor:
            return predecessor(summary, list_handoffs(catalog, scopes, fetched=True))
    return ""
