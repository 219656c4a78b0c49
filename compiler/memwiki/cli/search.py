"""`memwiki search`"""

import sys
from collections.abc import Iterator
from typing import Any

import click

from memwiki.cli._shared import json_option, open_workspace, print_json, project_option, say
from memwiki_hooks.text import decode


@click.command()
@click.argument("words", metavar="QUERY", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1, 1000), default=10, show_default=True)
@click.option("--kind", "kinds", multiple=True, metavar="KIND", help="Such as decision or session.")
@click.option("--agent", default="", metavar="NAME", help="Only what this agent wrote.")
@click.option("--since", default="", metavar="DATE", help="2031-04-05, or 30d for days ago.")
@click.option("--until", default="", metavar="DATE")
@click.option(
    "--scope",
    type=click.Choice(["project", "global", "all"]),
    help="By default, this project and the global pages.",
)
@click.option("--explain", is_flag=True, help="Show what each score is made of.")
@project_option
@json_option
def command(
    words: tuple[str, ...],
    limit: int,
    explain: bool,
    project: str | None,
    as_json: bool,
    **wanted: Any,
) -> None:
    """Find pages. Pinned pages and decisions rank above sessions.

    Any text is a valid QUERY; there are no operators. With - as QUERY, each line of standard input
    is one.

    \b
    memwiki search what did we decide about the database
    """
    from memwiki.actions import search as search_actions
    from memwiki.search.index import SearchIndex
    from memwiki.search.searcher import search

    with open_workspace(project) as workspace:
        workspace.take_in_backlog(checkpoints_only=True)
        filters = search_actions.filters_for(workspace, **wanted)
        with SearchIndex.open(workspace.catalog) as index:
            for query in _queries(words):
                index.update()
                results = search(index, query, filters, limit)
                if as_json:
                    print_json(
                        [
                            search_actions.result_as_json(workspace, it, explain=explain)
                            for it in results
                        ]
                    )
                    continue
                for result in results:
                    say(f"{search_actions.headline(workspace, result)}\n    {result.snippet}")
                    if explain:
                        parts = (
                            f"{name} {it:.2f}" for name, it in result.explanation.items() if it
                        )
                        say(f"    score {result.score:.2f}: {', '.join(parts)}")
                if not results:
                    say(search_actions.why_nothing(workspace, query, filters), err=True)


def _queries(words: tuple[str, ...]) -> Iterator[str]:
    if words == ("-",):
        yield from (decode(line).rstrip("\n") for line in sys.stdin.buffer)
    else:
        yield " ".join(words)
