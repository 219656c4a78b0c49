"""`memwiki wrap-up`"""

import click

from memwiki.cli._shared import open_workspace, project_option, say, text_or_stdin


@click.command()
@click.option("--status", required=True, help="The whole new status note: a few lines.")
@click.option("--log", required=True, help="One sentence on what was done.")
@click.option("--handoff", required=True, help="Markdown, or - to read standard input.")
@project_option
def command(status: str, log: str, handoff: str, project: str | None) -> None:
    """Rewrite the status note, add a log line and write a handoff."""
    from memwiki.actions.wrap_up import wrap_up

    with open_workspace(project, create=True) as workspace:
        say(wrap_up(workspace, status, log, text_or_stdin(handoff), workspace.author()))
