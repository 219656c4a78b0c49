"""`memwiki briefing`"""

import click

from memwiki.cli._shared import json_option, open_workspace, print_json, project_option, say


@click.command()
@project_option
@json_option
def command(project: str | None, as_json: bool) -> None:
    """Print all that the next session here would be told.

    That is the handoff, the other open ones by title, the status note, pins and rules.
    """
    from memwiki.actions import handoffs

    with open_workspace(project) as workspace:
        text = handoffs.briefing(workspace)
    if as_json:
        print_json({"briefing": text})
    else:
        say(text or "There is nothing to tell yet.", err=not text)
