"""`memwiki history`"""

import click

from memwiki.cli._shared import (
    global_option,
    json_option,
    open_workspace,
    print_json,
    print_table,
    project_option,
    say,
)
from memwiki.core.times import iso, minute

_CHANGES = {"A": "added", "M": "changed", "D": "deleted"}


@click.command()
@click.option("--path", help="Only this page's history.")
@click.option("--limit", type=click.IntRange(1, 100_000), default=20, show_default=True)
@global_option
@project_option
@json_option
def command(
    path: str | None, limit: int, is_global: bool, project: str | None, as_json: bool
) -> None:
    """List the commits that changed the project's pages, or one page."""
    from memwiki.wiki import history, layout, paths

    with open_workspace(project) as workspace:
        home, scopes = workspace.home, workspace.scopes
        wanted = [layout.GLOBAL] if is_global else scopes
        if path:
            wanted = [paths.for_reading(home.wiki, scopes, path, is_global=is_global)]
        revisions = history.log(home, wanted, limit)
    changes = {
        revision.commit: [
            {"path": paths.shown(scopes, changed), "change": _CHANGES.get(status, "changed")}
            for status, changed in revision.changes
            if layout.is_page(changed)
        ]
        for revision in revisions
    }
    if as_json:
        print_json(
            [
                {"revision": it.commit, "at": iso(it.at), "changes": changes[it.commit]}
                for it in revisions
            ]
        )
    elif revisions:
        print_table([(it.commit, minute(it.at), _summary(changes[it.commit])) for it in revisions])
    else:
        say("There is no history yet.", err=True)


def _summary(changes: list[dict[str, str]]) -> str:
    named = ", ".join(f"{it['change']} {it['path']}" for it in changes[:2]) or "records only"
    return named + (f" and {len(changes) - 2:,} more" if changes[2:] else "")
