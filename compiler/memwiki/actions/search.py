"""Searching the wiki, and presenting the results."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from memwiki.actions.workspace import Workspace
from memwiki.core.errors import MemwikiError
from memwiki.core.home import Home
from memwiki.core.times import iso, parse_time
from memwiki.search.index import SearchIndex
from memwiki.search.searcher import Filters, Result, search
from memwiki.wiki import layout, paths
from memwiki.wiki.catalog import Catalog
from memwiki.wiki.kinds import LISTED

_DAY = 86400

Finder = Callable[[str, int], list[Result]]  # given a query and the most results wanted


def filters_for(
    workspace: Workspace,
    kinds: tuple[str, ...] = (),
    agent: str = "",
    since: str = "",
    until: str = "",
    scope: str = "",
) -> Filters:
    """Without `scope`, the project and the global pages."""
    for kind in set(kinds) - set(LISTED):
        raise MemwikiError(f"{kind!r} is no kind of page. Use one of {', '.join(LISTED)}.")
    scopes = [] if scope == "global" else workspace.scopes
    if scope == "all":
        scopes = ["", *(project.scope for project in workspace.projects.all())]
    if scope != "project":
        scopes = [*scopes, layout.GLOBAL]
    start = _moment(since) if since else 0.0
    end = _moment(until) if until else float("inf")
    if len(until) == len("2000-01-01"):
        end += _DAY  # a day given as the end is included
    return Filters(scopes, kinds, agent, start, end)


@contextmanager
def searching(workspace: Workspace, filters: Filters) -> Iterator[Finder]:
    """Open the index for any number of queries. Each sees the pages as they are by then."""
    with SearchIndex.open(workspace.catalog) as index:

        def find(query: str, limit: int) -> list[Result]:
            index.update()
            return search(index, query, filters, limit)

        yield find


def build_index(home: Home) -> None:
    with Catalog.open(home) as catalog, SearchIndex.open(catalog):
        pass  # opening it brings it up to date


def result_as_json(workspace: Workspace, result: Result, explain: bool) -> dict[str, Any]:
    entry = result.entry
    fields: dict[str, Any] = {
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
    }
    if explain:
        fields["explain"] = {name: round(part, 4) for name, part in result.explanation.items()}
    return fields


def headline(workspace: Workspace, result: Result) -> str:
    entry = result.entry
    kind = f"pinned {entry.kind}" if entry.pinned else entry.kind
    flag = entry.flag and f"flagged {entry.flag}"
    facts = filter(None, [kind, iso(entry.updated)[:10], flag])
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
