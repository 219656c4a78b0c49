"""`memwiki restore-page`"""

import click

from memwiki.cli._shared import global_option, open_workspace, path_option, project_option, say


@click.command()
@path_option
@click.option("--revision", default="", help="From `memwiki history`; by default the last version.")
@global_option
@project_option
def command(path: str, revision: str, is_global: bool, project: str | None) -> None:
    """Bring back an earlier version of a page, or a deleted page."""
    from memwiki.actions import history

    with open_workspace(project) as workspace:
        restored = history.restore(workspace, path, revision, is_global=is_global)
    say(f"Restored {path} as of {restored}. The text that it replaced is in the history.")
