"""`memwiki delete-page`"""

import click

from memwiki.cli._shared import global_option, open_workspace, path_option, project_option, say


@click.command()
@path_option
@click.option("--replaces", default="", metavar="VERSION", help="Refuse if the page has changed.")
@global_option
@project_option
def command(path: str, replaces: str, is_global: bool, project: str | None) -> None:
    """Delete a page. Its history stays; `purge` removes that too."""
    from memwiki.actions import pages

    with open_workspace(project) as workspace:
        deleted = pages.delete(workspace, path, replaces, is_global=is_global)
    say(f"Deleted {deleted}. `memwiki restore-page` brings it back.")
