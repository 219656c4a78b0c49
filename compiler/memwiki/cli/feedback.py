"""`memwiki feedback`"""

import click

from memwiki.cli._shared import open_workspace, path_option, project_option, say


@click.command()
@click.argument("verdict", type=click.Choice(["helpful", "stale", "wrong"]))
@path_option
@click.option("--note", default="", help="Why, in one line.")
@project_option
def command(verdict: str, path: str, note: str, project: str | None) -> None:
    """Rate a page as helpful, stale or wrong.

    Helpful lifts it in search. Stale and wrong flag it and rank it low until it is rewritten.
    A wrong handoff is no longer offered.
    """
    from memwiki.actions import pages

    with open_workspace(project) as workspace:
        entry = pages.give_feedback(workspace, path, verdict, note, workspace.author())
        say(pages.feedback_receipt(workspace, entry, verdict))
