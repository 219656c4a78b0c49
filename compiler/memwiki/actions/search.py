"""Search as commands and tools offer it."""

import re
import time
from typing import Any

from memwiki.actions.workspace import Workspace
from memwiki.core.errors import MemwikiError
from memwiki.core.times import iso, parse_time
from memwiki.search.searcher import Filters, Result
from memwiki.wiki import layout, paths
from memwiki.wiki.kinds import LISTED

KINDS = LISTED
SCOPES = ("project", "global", "all")
_DAY = 86400


def filters_for(
    workspace: Workspace,
    kinds: tuple[str, ...] = (),
    agent: str = "",
    since: str = "",
    until: str = "",
    scope: str = "",
) -> Filters:
    """Without `scope`, the project and the global pages."""
    for kind in set(kinds) - set(KINDS):
        raise MemwikiError(f"{kind!r} is no kind of page. Use one of {', '.join(KINDS)}.")
    scopes = [] if scope == "global" else workspace.scopes
    if scope == "all":
        scopes = ["", *(project.scope for project in workspace.projects.all())]
    return Filters(
        scopes + [layout.GLOBAL] * (scope != "project"),
        kinds,
        agent,
        _moment(since) if since else 0.0,
        # A day given as the end is included.
        _moment(until) + _DAY * (len(until) == len("2000-01-01")) if until else float("inf"),
    )


def result_as_json(
    workspace: Workspace, result: Result, *, explain: bool = False
) -> dict[str, Any]:
    entry = result.entry
    return {
        "path": paths.from_project_folder(workspace.scopes, entry.path),
        "title": entry.title,
        "kind": entry.kind,
        "score": round(result.score, 4),
        "snippet": result.snippet,
        "scope": entry.scope.removeprefix(f"{layout.PROJECTS}/"),
        "pinned": bool(entry.pinned),
        "flag": entry.flag or None,
        "agent": entry.agent or None,
        "updated": iso(entry.updated),
        **(
            {"explain": {name: round(it, 4) for name, it in result.explanation.items()}}
            if explain
            else {}
        ),
    }


def headline(workspace: Workspace, result: Result) -> str:
    entry = result.entry
    flag = entry.flag and f"flagged {entry.flag}"
    facts = filter(None, ["pinned " * entry.pinned + entry.kind, iso(entry.updated)[:10], flag])
    return f"{paths.shown(workspace.scopes, entry.path)}: {entry.title} ({', '.join(facts)})"


def why_nothing(workspace: Workspace, query: str, filters: Filters) -> str:
    if not query.strip():
        return "The query is empty."
    if filters.agent:
        agents = workspace.catalog.agents(filters.scopes)
        if filters.agent not in agents:
            remedy = f"Use {' or '.join(agents)}." if agents else "Leave out --agent."
            return f"No page here is by {filters.agent!r}. {remedy}"
    return "Nothing matches."


def _moment(written: str) -> float:
    if days := re.fullmatch(r"(\d{1,5})d", written):
        return time.time() - int(days[1]) * _DAY
    if not (moment := parse_time(written)):
        raise MemwikiError(
            f"{written!r} is no date. Write it as 2031-04-05, or as 30d for days ago."
        )
    return moment
