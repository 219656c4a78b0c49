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
from memwiki.core.times import minute, parse_time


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
    from memwiki.actions import history

    with open_workspace(project) as workspace:
        rows = history.revisions(workspace, path, limit, is_global=is_global)
    if as_json:
        print_json(rows)
    elif rows:
        print_table([_row(**row) for row in rows])
    else:
        say("There is no history yet.", err=True)


def _row(revision: str, at: str, changes: list[dict[str, str]]) -> tuple[str, ...]:
    summary = ", ".join(f"{change['change']} {change['path']}" for change in changes[:2])
    if changes[2:]:
        summary += f" and {len(changes) - 2:,} more"
    return revision, minute(parse_time(at)), summary or "records only"
